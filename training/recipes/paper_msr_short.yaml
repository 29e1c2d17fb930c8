# paper_msr.yaml for a short spell on one GPU: the same model, noise and stages, on a schedule that fits the corpus.
preset: paper
bpe_merges: 32000
train_data: [{corpus: msr, path: msr, normalize_punctuation: true}]
dev_data: [{corpus: msr, path: msr, normalize_punctuation: true}]

max_tokens_per_batch: 12000
lr_scheduler_type: linear
adam_beta2: 0.98
weight_decay: 0.01
eval_strategy: steps
eval_steps: 250
per_device_eval_batch_size: 256
prediction_loss_only: true
early_stopping_patience: 4
save_total_limit: 1
logging_steps: 50
disable_tqdm: true

bf16: true
tf32: true
# The workers outlast each epoch, so batches are always waiting, and they also run the roll-ins that ask the model.
dataloader_persistent_workers: true
dataloader_prefetch_factor: 2
roll_in_in_workers: true

stages:
  - {roll_in: from_reference, learning_rate: 5.0e-4, max_steps: 3000, warmup_steps: 600, curriculum_steps: 0,
     dataloader_num_workers: 8}
  - {roll_in: editing, learning_rate: 1.0e-4, max_steps: 2000, warmup_steps: 100, curriculum_steps: 600,
     dataloader_num_workers: 4}
