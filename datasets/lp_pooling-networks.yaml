# Few tokens or images, so that the sweep also runs on a laptop. `--dataset wide` is float32.
version: 1
op: lp_pooling
description: the L2 and generalised-mean pooling layers of well-known networks, by name
axes:
  dtype: bfloat16
variants:
  wide: {dtype: float32}
cases:
  - {name: dists-stage1, batch: 1, channels: 64, height: 64, width: 64, window: 3x3, stride: 2x2, pad: 1x1}
  - {name: dists-stage4, batch: 1, channels: 512, height: 16, width: 16, window: 3x3, stride: 2x2, pad: 1x1}
  - {name: facenet-inception-3b, batch: 1, channels: 256, height: 28, width: 28, window: 3x3, stride: 1x1, pad: 1x1}
  - {name: facenet-inception-5a, batch: 2, channels: 1024, height: 7, width: 7, window: 3x3, stride: 1x1, pad: 1x1}
  - {name: gem-resnet101, batch: 2, channels: 2048, height: 7, width: 7, p: 3, window: 7x7, stride: 7x7}
  - {name: gem-reid, batch: 1, channels: 2048, height: 16, width: 8, p: 3, window: 16x8, stride: 16x8, layout: channels_last}
