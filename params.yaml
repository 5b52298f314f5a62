# Every setting that changes a result. Unknown keys are refused.

time_zone: Africa/Johannesburg  # of dates that state none, and of those shown
device: auto  # a GPU if one works; or cpu, cuda, mps. The variable MMIC_DEVICE overrides this

# How `mmic add` and `mmic predict` read your files, if they differ from the defaults. For example:
#   columns: {text: Message}
#   verdicts: {partly upheld: misinformation, unverifiable: no verdict}
#   month_first: true
real411:
  columns: {}
  verdicts: {}
table:
  columns: {}
  verdicts: {}

ingest:
  sources: {}  # kept by `mmic add` and `mmic remove`; while it is empty, the demo is used

filter:
  drop_topics: [hate speech, incitement, harassment]

scan:
  read_text: true  # read the pictures of local posts, to find one message in different screenshots
  speech: openai/whisper-base@e37978b90ca9030d5170a5c07aadb050351a65bb  # or whisper-tiny, whisper-small

split:
  by: random  # or date: test on each source's latest posts, to see how a model ages
  test: 0.2
  validation: 0.15  # of the training part
  seed: 0

# An encoder is a Hugging Face name, with or without @revision, or a local folder.
features:
  text:
    encoder: google-bert/bert-base-uncased@86b5e0934494bd15c9632b12f734a8a67f723594
    max_tokens: 300
  image:
    encoder: microsoft/resnet-50@34c2154c194f829b11125337b98c8f5f9965ff19
    size: 560
    common_width: 256  # every picture passes through this width, so its own size gives nothing away
  plus:  # MMiC+; an image-and-text model is named in both lists
    texts:
    - FacebookAI/roberta-base@e2da8e2f811d1448a5b465c236feacd80ffbac7b
    - google/siglip2-base-patch16-224@75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2
    images:
    - google/siglip2-base-patch16-224@75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2
    image_size: 224
    multilingual: sentence-transformers/LaBSE@836121a0533e5664b21c7aacc5d22951f2b8b25b  # null: English encoders for every post
  alternatives: {}  # other encoders for the study to try, as NAME: {texts: [...], images: [...]}
  subject: sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41  # finds posts on the same subject
  originals: {}  # other encoders for a cited model, as MODEL: {text: ..., image: ..., pair: ...}
  precision: auto  # bf16 where the hardware has it, else int8 on an x86 processor, else fp32

# How each model is built, for `train` and `study` alike.
models:
  tfidf_terms: 10000
  head:
    hidden: 256
    dropout: 0.3
  frozen:
    learning_rate: 0.001
    weight_decay: 0.01
    batch_size: 32
    accumulate: 1
    epochs: 10
    patience: 4  # epochs without better validation accuracy
  cited:  # the six models of `mmic preset all-models`
    learning_rate: 0.001
    weight_decay: 0.01
    batch_size: 32
    accumulate: 1
    epochs: 20
    patience: 5
  fine_tuning:
    learning_rates: {bert: 0.00001, resnet: 0.001, mmic: 0.000005}
    weight_decay: 0.01
    batch_size: 8  # in each process
    accumulate: 2  # batches to a step
    epochs: 10
    patience: 3
    processes: auto  # one for each GPU
  plus:  # cross-validation chooses among these
    parts: [text, picture, agreement, letters]
    penalties: [0.03, 0.3, 3]
    non_local_weights: [0.1, 1]  # zero is always tried too
    max_posts: 6000  # fitted exactly, local ones first; any others are fitted approximately

train:
  models: [mmic+]  # to keep, and to choose a champion among: any of the study's
  settings: [non-local, mixed, local]
  fine_tune: false  # true trains all the weights of BERT, ResNet and MMiC, as the paper does
  seed: 0
  review:
    error_rate: 0.05  # the share of each class that may be labelled wrongly without review
    confidence: 0.9  # how sure that promise must be
    out_of_distribution: 0.08  # the share of ordinary posts that go to review as too far off the subject
    false_alarms: 0.01  # the share of ordinary photographs that do

evaluate:
  plot_points: 200  # the most on each ROC curve

register:
  enabled: true
  name: null  # on a shared MLflow server; by default "mmic-" and a code of this project's own

study:
  models: [nb, lr, bert, resnet, mmic, mmic+]
  classes: [2, 3, 6]  # Task 1
  settings: [non-local, mixed, local]  # Task 2
  phases: [cv, test]
  repeats: 5
  fine_tune: false
  curve:
    model: mmic+
    local_posts: [25, 50, 100, 200, 400]
  timed_posts: 0  # time each model, with its encoders, on so many posts
  min_class_posts: 5  # a class with fewer test posts is too rare to score
  non_local_sample: null  # [true, misinformation]: use only so many non-local posts
  all_non_local: false  # Task 2 also trains on the non-local test posts
  local_test_posts: null  # Task 2 holds out this many, instead of the project's test split

report:
  f1: macro  # or weighted
  resamples: 2000

# Finding the same claim among fact-checks and rulings. The weights that join these encoders' scores
# were learnt for these very encoders.
search:
  encoder: sentence-transformers/all-mpnet-base-v2@e8c3b32edf5434bc2275fc9bab85f82640a19130
  multilingual: sentence-transformers/LaBSE@836121a0533e5664b21c7aacc5d22951f2b8b25b
  reranker: cross-encoder/ms-marco-MiniLM-L6-v2@233902d25c440f23af6f7d6e94d2946bac0bee0a

predict:
  explain: 20  # find the words that mattered most for so many posts at the top of the queue

desk:
  name: ""  # your organisation's, for ClaimReview
  audit: 0.05  # the share of the posts that skip review which reviewers see all the same
