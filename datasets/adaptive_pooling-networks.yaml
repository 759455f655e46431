# Few tokens or images, so that the sweep also runs on a laptop. `--dataset wide` is float32.
version: 1
op: adaptive_pooling
description: the adaptive pooling layers of well-known networks, by name
axes:
  dtype: bfloat16
variants:
  wide: {dtype: float32}
cases:
  - {name: resnet50-head, batch: 2, channels: 2048, height: 7, width: 7, output: 1x1}
  - {name: convnext-t-head, batch: 2, channels: 768, height: 7, width: 7, output: 1x1, layout: channels_last}
  - {name: efficientnet-b0-squeeze, batch: 1, channels: 96, height: 56, width: 56, output: 1x1}
  - {name: swin-t-head, batch: 2, channels: 768, height: 1, width: 49, output: 1x1}
  - {name: vgg16-at-320, batch: 2, channels: 512, height: 10, width: 10, output: 7x7}
  - {name: upernet-pyramid-3, batch: 1, channels: 768, height: 16, width: 16, output: 3x3}
  - {name: upernet-pyramid-6, batch: 1, channels: 768, height: 16, width: 16, output: 6x6}
  - {name: pvt-v2-linear-attention, batch: 1, channels: 64, height: 56, width: 56, output: 7x7}
  - {name: cbam-channel-attention, batch: 1, channels: 512, height: 28, width: 28, output: 1x1, mode: max}
  - {name: yolo-world-image-pooling, batch: 1, channels: 256, height: 20, width: 20, output: 3x3, mode: max}
