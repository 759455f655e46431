"use strict";
// The cases, as page_data.py lays them out, and the questions that the page asks of them.

const data = JSON.parse(document.getElementById("data").textContent);
const { columns, axes } = data;
const RED = ["failed", "crashed", "timeout", "error", "xpassed"];
const NOT_RUN = ["skipped", "listed"];
const allRows = data.ids.map((_, row) => row);

const valueAt = (column, row) => column.values[column.rows[row] ?? 0];

/** A test of rows that asks `accept` once for each distinct value. */
function rowTest(column, accept) {
  const accepted = column.values.map(accept);
  return (row) => accepted[column.rows[row] ?? 0];
}

const isRed = rowTest(columns.status, (status) => RED.includes(status));
const didRun = rowTest(columns.status, (status) => !NOT_RUN.includes(status));
const hasMark = (mark) => rowTest(columns.marks, (marks) => marks.split(" ").includes(mark));

function wordTest(word) {
  const [name, value] = word.split("=");
  if (name === "index" && value) return (row) => data.indices[row] === value;
  const axis = value && axes.find((axis) => axis.name.toLowerCase() === name.replaceAll("-", "_"));
  if (axis) return rowTest(axis, (text) => text.toLowerCase() === value);
  const holds = (text) => text.toLowerCase().includes(word);
  const tests = [columns.status, columns.run, columns.name, columns.cause, columns.marks, ...axes]
    .filter((column) => column.values.some(holds))
    .map((column) => rowTest(column, holds));
  return (row) => data.ids[row].startsWith(word) || data.indices[row] === word || tests.some((test) => test(row));
}

/** For each axis that varies, each value's count of cases and of failures. The most telling axis is first. */
function failureRates(rows) {
  const ran = rows.filter(didRun);
  const red = ran.filter(isRed);
  const overall = red.length / ran.length;
  return axes
    .map((axis) => {
      const values = axis.values.map((text) => ({ text, ran: 0, red: 0 }));
      for (const row of ran) values[axis.rows[row] ?? 0].ran++;
      for (const row of red) values[axis.rows[row] ?? 0].red++;
      const met = values.filter((value) => value.text && value.ran);
      // Chi-squared for each degree of freedom, so that many values alone do not lift an axis.
      const spread = met.reduce((sum, value) => sum + (value.red - overall * value.ran) ** 2 / value.ran, 0);
      met.sort((a, b) => b.red / b.ran - a.red / a.ran || b.ran - a.ran);
      return { axis, values: met, weight: spread / (met.length - 1) };
    })
    .filter((rates) => rates.values.length > 1)
    .sort((a, b) => b.weight - a.weight);
}

for (const axis of axes) {
  const counts = axis.values.map(() => 0);
  for (const number of axis.rows) counts[number]++;
  axis.usual = axis.values[counts.reduce((best, count, number) => (count > counts[best] ? number : best), 0)];
  axis.parent = axes.find(({ name }) => axis.name.startsWith(`${name}_`) || axis.name.endsWith(`_${name}`));
}

/** The first axis, the kernel's parameters, and the axes that set this case apart: not the usual value, and not y_layout as layout. */
function tellingAxes(row) {
  const echoes = (axis) => axis.parent && valueAt(axis, row) === valueAt(axis.parent, row);
  const isUnusual = (axis) => valueAt(axis, row) !== axis.usual && !echoes(axis);
  return axes.filter((axis, position) => !position || axis.isParameter || isUnusual(axis));
}

const unpacked = new Map();

async function detailsOf(row) {
  const chunk = Math.floor(row / data.chunkSize);
  if (!unpacked.has(chunk)) {
    const bytes = Uint8Array.from(atob(data.chunks[chunk]), (character) => character.charCodeAt(0));
    const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
    unpacked.set(chunk, new Response(stream).json());
  }
  const [text, commands, pictures] = (await unpacked.get(chunk))[row % data.chunkSize];
  return { text, commands, pictures };
}
