# The bundled model. model_cards/default.md has the commands around it.
preset: warm
backbone: google-t5/t5-small
# The encoder stays as it was pretrained, so it needs no dropout, and its states can be kept between epochs.
backbone_settings: {dropout_rate: 0.0}
frozen_encoder_layers: 6
adam_beta2: 0.98
lr_scheduler_type: linear
# The bundled modes are the scorer's, and keep all their guards.
clean_share: 0
follow_data: false
fit_decoding: false
seed: 1
save_total_limit: 1

stages:
  # The three heads, which fine-tuning on pairs starts from. No pair is seen twice, so there is no dropout.
  - model_settings: {intermediate_size: 512, dropout: 0.0}
    train_data:
      - corpus: marked_pairs
        path: labelled/first.jsonl
        terms: &terms >-
          Sentences from 17 open sources, two of them CC BY-SA, and model-written ones, all with model-labelled
          marks: commercial use allowed, with the credits on the card of editcl_hf's default model
    num_train_epochs: 1
    max_tokens_per_batch: 1400
    curriculum_steps: 40
    learning_rate: 5.0e-4
    warmup_steps: 40
    logging_steps: 25
    save_steps: 200

  # The scorer. A sentence with verdicts teaches more than one with marks alone, so it is seen more often.
  - train_data:
      - {corpus: marked, path: labelled/judged.jsonl, terms: *terms}
      - {corpus: marked, path: labelled/unjudged.jsonl, terms: *terms, weight: 0.55}
    dev_data:
      - {corpus: marked, path: labelled/calibration.jsonl}
      - {corpus: marked, path: labelled/dev.jsonl}
    word_list: data/labelled/word_list.tsv
    state_cache: runs/states
    num_train_epochs: 5
    per_device_train_batch_size: 32
    learning_rate: 1.0e-3
    weight_decay: 0.1
    warmup_steps: 60
    logging_steps: 200
    save_steps: 1000
    int8: true
