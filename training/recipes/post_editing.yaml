# Post-editing machine translation: the encoder reads the foreign source, and editing starts from the draft.
# Sized for a quarter of an hour on one core. Unfreeze the encoder and train for longer to get more from it.
backbone: google-t5/t5-small
backbone_settings: {dropout_rate: 0.0}
frozen_encoder_layers: 6
model_settings:
  ignore_case: false
  # A post-editor must be free to change numbers and negations, and should act only when sure.
  decoding: {post_edit: {guards: false, mend: false, consensus: 1, min_confidence: 0.5}}
train_data: [{corpus: mlqe_pe, path: mlqe_pe}]
dev_data: [{corpus: mlqe_pe, path: mlqe_pe, limit: 300}]
metrics: [ter]
max_steps: 300
per_device_train_batch_size: 24
learning_rate: 5.0e-4
warmup_steps: 20
logging_steps: 50
save_strategy: "no"
