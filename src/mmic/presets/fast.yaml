# A small picture encoder in the place of SigLIP 2. It is quicker on photographs, and less accurate.
features:
  plus:
    texts: [FacebookAI/roberta-base@e2da8e2f811d1448a5b465c236feacd80ffbac7b]
    images: [facebook/dinov2-small@ed25f3a31f01632728cabb09d1542f84ab7b0056]
    image_size: 168
