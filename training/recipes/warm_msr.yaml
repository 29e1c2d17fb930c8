# Table 4 on a CPU: 200 updates of 32 pairs, which is 0.3 of an epoch.
preset: warm
backbone: google-t5/t5-small
backbone_settings: {dropout_rate: 0.0}
train_data: [{corpus: msr, path: msr}]
dev_data: [{corpus: msr, path: msr, limit: 200}]

per_device_train_batch_size: 32
max_steps: 200
curriculum_steps: 0.4
learning_rate: 5.0e-4
adam_beta2: 0.98
warmup_steps: 20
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
eval_steps: 50
prediction_loss_only: true
save_steps: 50
save_total_limit: 1
logging_steps: 25
