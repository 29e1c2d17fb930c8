# Post-editing machine translation: the encoder reads the foreign source and the draft, and editing starts from the draft.
# docs/fine-tuning.md has its figures.
backbone: google-t5/t5-small
backbone_settings: {dropout_rate: 0.0}
model_settings: {dropout: 0.0}
train_data: [{corpus: mlqe_pe, path: mlqe_pe, language_pair: [et-en, ro-en]}]
dev_data: [{corpus: mlqe_pe, path: mlqe_pe, language_pair: [et-en, ro-en], limit: 400}]
metrics: [ter]
max_steps: 400
per_device_train_batch_size: 16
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
