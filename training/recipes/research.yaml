# The paper's benchmarks: compress, headline and simplify from their own corpora, and so for research use only.
preset: warm
backbone: google-t5/t5-small
# No text is seen often enough to be learned by heart, and dropout's random numbers are slow on a CPU.
backbone_settings: {dropout_rate: 0.0}
frozen_encoder_layers: 1
clean_share: 0
follow_data: false
fit_decoding: false
# Chosen on the dev sets, by their scores and by reading the outputs. They do not affect the weights.
model_settings:
  decoding:
    compress: {usual_ratio: 0.76, ratio_weight: 20, copy_weight: 0.4, join_weight: 2, consensus: 1,
               deletion_bias: -0.1, insertion_bias: 1.2, min_confidence: 0.4}
    headline: {join_weight: 2, min_confidence: 0.6}
    simplify: {usual_ratio: 0.75, ratio_weight: 20, join_weight: 2, consensus: 2,
               deletion_bias: 0.75, insertion_bias: 2.8, min_confidence: 0.25, grade_weight: 1.2}

# A weight is the number of times that the run sees each pair.
train_data:
  - {corpus: msr, path: msr, weight: 2.5}
  - {corpus: google_compression, path: google_compression, weight: 1.0}
  - {corpus: asset, path: asset, weight: 2.0}
  - {corpus: turkcorpus, path: turkcorpus, weight: 1.0}
  - {corpus: onestopenglish, path: onestopenglish, weight: 1.5}
  - {corpus: wiki_manual, path: wiki_manual, weight: 1.0}
  - {corpus: wikisplit, path: wikisplit, weight: 0.35}
dev_data:
  - {corpus: msr, path: msr}
  - {corpus: asset, path: asset}
  - {corpus: google_compression, path: google_compression, limit: 300}
num_train_epochs: 1
max_tokens_per_batch: 1600
# Short, since it gains little (docs/paper.md), and easy pairs rarely share a source, which makes them dear.
curriculum_steps: 60

learning_rate: 5.0e-4
adam_beta2: 0.98
warmup_steps: 60
lr_scheduler_type: linear
seed: 1

logging_steps: 50
save_steps: 200
save_total_limit: 2
int8: true
