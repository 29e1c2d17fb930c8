# Removing slips and self-corrections from spoken questions. docs/fine-tuning.md has its figures.
backbone: google-t5/t5-small
backbone_settings: {dropout_rate: 0.0}
model_settings: {writer_layers: 6}
train_data: [{corpus: disfl_qa, path: disfl_qa}]
dev_data: [{corpus: disfl_qa, path: disfl_qa, limit: 500}]
metrics: [exact_match]
max_steps: 560
per_device_train_batch_size: 32
fit_trials: 10
curriculum_steps: 0
clean_share: 0.05
finished_share: 0.02
drop_probability: 0.02
learning_rate: 7.0e-4
new_layers_lr_factor: 1.5
adam_beta2: 0.98
warmup_steps: 20
logging_steps: 50
save_strategy: "no"
