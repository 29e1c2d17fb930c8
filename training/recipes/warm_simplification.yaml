# Table 6 and the data-share study on a CPU, with open corpora in place of Newsela: 120 updates of 32 pairs.
preset: warm
backbone: google-t5/t5-small
backbone_settings: {dropout_rate: 0.0}
train_data:
  - {corpus: asset, path: asset}
  - {corpus: onestopenglish, path: onestopenglish}
  - {corpus: wiki_manual, path: wiki_manual}
dev_data: [{corpus: asset, path: asset, limit: 128}]

per_device_train_batch_size: 32
max_steps: 120
curriculum_steps: 0.4
learning_rate: 5.0e-4
adam_beta2: 0.98
warmup_steps: 12
lr_scheduler_type: linear

# Every row has the paper's noise, and the pairs as they are given. run_table.py tunes the decoding.
drop_probability: 0.5
max_drop: 1
shuffle_probability: 0.5
finished_share: 0
clean_share: 0
follow_data: false
fit_decoding: false

eval_strategy: steps
eval_steps: 15
prediction_loss_only: true
early_stopping_patience: 3
save_total_limit: 1
logging_steps: 15
