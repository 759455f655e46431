// Copies of the arrays, placed against inaccessible pages. Arrays that overlap share one copy.
#pragma once
#include <stdint.h>
#include <string.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include "faults.h"

namespace kernsweep_host {

struct Argument { uint64_t is_array, low, high, item_size, writable, struct_size; };

struct Placement {
    bool at_end;  // against the page after it, or else the page before
    bool exact;   // with no slack, though the address modulo 16 then changes
};

struct Region {
    static constexpr size_t guard_size = 64 << 20;

    uintptr_t low, high;  // the caller's memory
    size_t item_size;
    bool writable;
    unsigned argument;
    unsigned char *pages, *copy;
    size_t pages_size;
    unsigned char poison;

    size_t size() const { return high - low; }

    void map() {
        size_t page = sysconf(_SC_PAGESIZE);
        pages_size = size() ? (size() + 16 + page - 1) / page * page : 0;
        void* mapped = mmap(nullptr, pages_size + 2 * guard_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mapped != MAP_FAILED) pages = static_cast<unsigned char*>(mapped) + guard_size;
        if (!pages || mprotect(pages, pages_size, PROT_READ | PROT_WRITE))
            stop(out_of_memory, "no memory for a guarded copy of argument %u (%zu bytes)", argument + 1, size());
    }

    void unmap() {
        if (pages) munmap(pages - guard_size, pages_size + 2 * guard_size);
    }

    size_t slack(Placement where) const {
        size_t kept = where.exact && item_size < 16 ? item_size & -item_size : 16;
        return size() ? (where.at_end ? -high : low) % kept : 0;
    }

    void place(Placement where) {
        copy = where.at_end ? pages + pages_size - slack(where) - size() : pages + slack(where);
        if (!size()) copy += low % 16;
        poison = poisons[where.at_end];
        if (!size()) return;
        memset(pages, poison, copy - pages);
        memcpy(copy, reinterpret_cast<void*>(low), size());
        memset(copy + size(), poison, pages + pages_size - copy - size());
    }

    bool surrounds(const unsigned char* address) const {
        return pages && address >= pages - guard_size && address < pages + pages_size + guard_size;
    }

    [[noreturn]] void report(const char* verb, const unsigned char* address) const {
        bool before = address < copy;
        size_t elements = (before ? copy - address - 1 : address - copy - size()) / item_size + 1;
        stop(strayed, "%s %zu element%s %s of argument %u, which spans %zu", verb, elements, elements == 1 ? "" : "s",
             before ? "before the start" : "past the end", argument + 1, size() / item_size);
    }

    void check() const {
        if (!size()) return;
        const unsigned char* stray = first_changed(copy + size(), pages + pages_size, poison);
        if (stray || (stray = first_changed(pages, copy, poison))) report("a thread wrote", stray);
        if (!writable && memcmp(copy, reinterpret_cast<void*>(low), size()))
            stop(faulted, "a thread wrote to argument %u, which is a read-only array", argument + 1);
    }

    // Gaps between rows go back too, for the caller to find what was written there.
    void copy_back() const {
        void* original = reinterpret_cast<void*>(low);
        if (writable && size() && memcmp(original, copy, size())) memcpy(original, copy, size());
    }
};

// Fills `regions`, which has room for one per argument, and gives their number.
static size_t gather_regions(const Argument* arguments, size_t count, Region* regions) {
    size_t found = 0;
    for (unsigned number = 0; number < count; ++number) {
        const Argument& array = arguments[number];
        if (!array.is_array) continue;
        Region merged = {array.low, array.high, array.item_size ? array.item_size : 1, bool(array.writable), number};
        for (size_t at = 0; at < found && merged.size();) {
            Region other = regions[at++];
            if (!other.size() || other.low >= merged.high || merged.low >= other.high) continue;
            if (other.size() >= merged.size()) merged.argument = other.argument;
            if (other.item_size > merged.item_size) merged.item_size = other.item_size;
            if (other.low < merged.low) merged.low = other.low;
            if (other.high > merged.high) merged.high = other.high;
            merged.writable |= other.writable;
            regions[at - 1] = regions[--found];
            at = 0;
        }
        regions[found++] = merged;
    }
    return found;
}

static bool holds(const Region& region, const Argument& array, unsigned number) {
    return array.low == array.high ? region.argument == number : region.low <= array.low && array.high <= region.high;
}

// Whether a struct seems to hold a pointer. What that points to cannot be copied, nor written twice.
static bool holds_pointer(const void* value, size_t size) {
    uintptr_t page = sysconf(_SC_PAGESIZE);
    for (size_t at = 0; at + 8 <= size; at += 8) {
        uintptr_t word;
        unsigned char resident;
        memcpy(&word, static_cast<const char*>(value) + at, 8);
        if (mincore(reinterpret_cast<void*>(word & -page), 1, &resident)) continue;
        // Debian's Python lies at a fixed, low address, which a size may equal. Its heap comes soon after.
        Dl_info program;
        if (word >> 32 || !dladdr(reinterpret_cast<void*>(word), &program)) return true;
    }
    return false;
}

}  // namespace kernsweep_host
