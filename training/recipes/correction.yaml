# Correcting learners' English. training/tasks/english_errors.py writes the second file. docs/fine-tuning.md has the figures.
backbone: google-t5/t5-small
backbone_settings: {dropout_rate: 0.0}
model_settings: {writer_layers: 6, dropout: 0.0, ignore_case: false, loss_weights: [1.0, 0.7, 0.3]}
train_data:
  - {corpus: jfleg, path: jfleg, weight: 0.6}
  - {path: made/errors.jsonl, mode: correct, weight: 0.6, terms: Clean sentences with errors made in them by rule}
dev_data: [{corpus: jfleg, path: jfleg}]
metrics: [gleu]
max_steps: 360
per_device_train_batch_size: 24
fit_trials: 10
curriculum_steps: 0
clean_share: 0.1
finished_share: 0.02
drop_probability: 0.02
learning_rate: 7.0e-4
new_layers_lr_factor: 1.5
adam_beta2: 0.98
warmup_steps: 20
logging_steps: 50
save_strategy: "no"
