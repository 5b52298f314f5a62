# As near to the paper's experiments as its text allows.
train:
  models: [nb, lr]  # the study trains its own models, so this stage is kept short
register:
  enabled: false
study:
  models: [nb, lr, bert, resnet, mmic]
  fine_tune: true
  curve:
    local_posts: []
  min_class_posts: 1
  non_local_sample: [3523, 2474]
  all_non_local: true
  local_test_posts: 73
