stages:
  # Fingerprints each stage's code, and detects withdrawn posts and changes in MLflow's registry.
  check:
    cmd: python -m flows check
    always_changed: true
    outs:
      - data/code: {cache: false, persist: true}

  ingest:
    cmd: python -m flows ingest
    deps: [data/code/ingest, data/raw]
    params: [ingest, time_zone]
    outs: [data/ingested, data/demo]

  filter:
    cmd: python -m flows filter
    deps: [data/code/filter, data/ingested]
    params: [filter]
    outs: [data/filtered]

  scan:
    cmd: python -m flows scan
    deps: [data/code/scan, data/code/withdrawals, data/filtered/posts.parquet, placeholders]
    params: [scan]
    outs:
      - data/scanned: {persist: true}

  index:
    cmd: python -m flows index
    deps: [data/code/index, data/raw, data/ingested, data/scanned/pictures.parquet]
    params: [search, filter, features.precision]
    outs:
      - data/index: {persist: true}

  split:
    cmd: python -m flows split
    deps: [data/code/split, data/filtered, data/scanned/pictures.parquet]
    params: [split]
    outs: [data/prepared, reports/excluded.csv, reports/attachments.csv]

  features:
    cmd: python -m flows features
    deps: [data/code/features, data/code/withdrawals, data/prepared]
    params: [features, train.models]
    outs:
      - data/features: {persist: true}

  train:
    cmd: python -m flows train
    deps: [data/code/train, data/prepared, data/features/encoders.json, placeholders]
    params: [filter, scan, models, train]
    outs: [data/models]

  evaluate:
    cmd: python -m flows evaluate
    deps: [data/code/evaluate, data/prepared, data/models]
    params: [evaluate]
    outs:
      - data/evaluated
      - reports/models.csv
      - reports/months.csv
      - reports/plots
      - reports/test: {cache: false}  # it shows posts, which no older version must keep
    metrics:
      - reports/metrics.json: {cache: false}

  register:
    cmd: python -m flows register
    deps: [data/code/register, data/code/registry, data/prepared, data/models, data/evaluated]
    params: [register]
    outs:
      - data/registry: {persist: true}

  study:
    cmd: python -m flows study
    deps: [data/code/study, data/code/withdrawals, data/prepared, data/features/encoders.json]
    params: [split, models, train.seed, study]
    outs:
      - data/study
      - data/study-features: {persist: true}
      - reports/study.csv

  report:
    cmd: python -m flows report
    deps: [data/code/report, data/code/registry, data/prepared, data/study, reports/study.csv]
    params: [features, study, report]
    outs: [reports/study.html]

plots:
  - reports/plots/f1.csv:
      template: bar_horizontal
      x: f1_macro
      y: model
      title: Macro F1 on test posts
  - reports/plots/confusion.csv:
      template: confusion
      x: predicted
      y: actual
      title: The candidate's confusion matrix
  - reports/plots/roc.csv:
      template: scatter
      x: false_positive_rate
      y: true_positive_rate
      title: The candidate's ROC curves
