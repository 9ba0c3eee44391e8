"""A script with no command line and no seed, written to be the only run in its folder."""

import json
import os

import tiny
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    GenerationConfig,
    Trainer,
    pipeline,
)
from transformers.trainer_utils import get_last_checkpoint

tokenizer = AutoTokenizer.from_pretrained("tokenizer")
model = tiny.classifier()
args = tiny.arguments(save_strategy="no", push_to_hub=True, num_train_epochs=3)
trainer = Trainer(
    model=model,
    args=args,
    train_dataset=tiny.rows(32, 1),
    eval_dataset=tiny.rows(16, 2),
)
trainer.train(resume_from_checkpoint=get_last_checkpoint("out"))
print("steps:", trainer.state.global_step, "smoothing:", trainer.label_smoother.epsilon)
trainer.evaluate(tiny.rows(16, 3))

trainer.save_model("final_model")
tokenizer.save_pretrained("final_model")
GenerationConfig().save_pretrained("final_model")
AutoModelForSequenceClassification.from_pretrained("final_model")
AutoModelForSequenceClassification.from_pretrained(pretrained_model_name_or_path="final_model")
trainer.save_model("elsewhere")
pipeline("text-classification", model="elsewhere", tokenizer=tokenizer, device="cpu")
with open(os.path.join("elsewhere", "labels.json"), "w") as labels:
    json.dump(["even", "odd"], labels)
trainer.push_to_hub()
model.push_to_hub("someone/model")
