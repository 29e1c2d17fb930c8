# A control of your own. ASSET's writers rewrote freely and TurkCorpus's stayed close, so each corpus is one tone.
# With your own table, name the column that holds the values in control_columns and leave out `controls`.
model_name_or_path: default
control_columns: [tone]
train_data:
  - {corpus: asset, path: asset, mode: rewrite, controls: {tone: plain}}
  - {corpus: turkcorpus, path: turkcorpus, mode: rewrite, controls: {tone: faithful}}
dev_data:
  - {corpus: asset, path: asset, mode: rewrite, controls: {tone: plain}}
  - {corpus: turkcorpus, path: turkcorpus, mode: rewrite, controls: {tone: faithful}}
metrics: [sari_easse, length_ratio]
max_steps: 80
per_device_train_batch_size: 72
curriculum_steps: 0
learning_rate: 1.0e-4
new_layers_lr_factor: 10
warmup_steps: 5
logging_steps: 20
save_strategy: "no"
