# The paper's EditCL on Newsela, with grade control, from scratch. It needs a GPU.
preset: paper
bpe_merges: 32000
train_data: [{corpus: newsela, path: newsela, normalize_punctuation: true}]
dev_data: [{corpus: newsela, path: newsela, normalize_punctuation: true, limit: 2000}]

max_tokens_per_batch: 16000
max_steps: 300000
warmup_steps: 10000
lr_scheduler_type: inverse_sqrt
adam_beta2: 0.98
weight_decay: 0.01
eval_strategy: steps
eval_steps: 1000
per_device_eval_batch_size: 256
early_stopping_patience: 8
save_total_limit: 2
logging_steps: 100

stages:
  - {roll_in: from_reference, learning_rate: 5.0e-4, curriculum_steps: 0}
  - {roll_in: editing, learning_rate: 1.0e-4, curriculum_steps: 5000}
