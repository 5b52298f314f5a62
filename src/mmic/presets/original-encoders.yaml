# The encoders that the cited papers used. VGG-19 needs `pip install timm`.
features:
  originals:
    eann: {image: timm/vgg19.tv_in1k}
    mvae: {image: timm/vgg19.tv_in1k}
    spotfake+: {text: xlnet/xlnet-base-cased, image: timm/vgg19.tv_in1k}
    fnd-clip: {image: microsoft/resnet-101, pair: openai/clip-vit-base-patch32}
