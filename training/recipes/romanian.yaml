# A task in another language, over a multilingual encoder. training/tasks/spoken_romanian.py writes its data.
backbone: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
backbone_settings: {hidden_dropout_prob: 0.0, attention_probs_dropout_prob: 0.0}
model_settings: {dropout: 0.0}
train_data: [{path: made/romanian/train.jsonl, mode: written, terms: "MLQE-PE (Fomicheva et al. 2022): CC0"}]
dev_data: [{path: made/romanian/dev.jsonl, mode: written, limit: 100}]
metrics: [ter, exact_match]
max_steps: 100
per_device_train_batch_size: 16
fit_trials: 10
curriculum_steps: 0
learning_rate: 1.5e-4
new_layers_lr_factor: 8
adam_beta2: 0.98
warmup_steps: 10
logging_steps: 25
save_strategy: "no"
