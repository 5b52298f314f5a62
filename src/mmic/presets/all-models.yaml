# The six models that the paper cites, beside the six of the default run.
train:
  models: [nb, lr, bert, resnet, mmic, eann, mvae, spotfake+, cnn, cb-fake, fnd-clip, mmic+]
study:
  models: [nb, lr, bert, resnet, mmic, eann, mvae, spotfake+, cnn, cb-fake, fnd-clip, mmic+]
  timed_posts: 16
