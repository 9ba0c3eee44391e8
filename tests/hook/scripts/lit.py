"""A Lightning script that Hydra configures."""

import hydra
import lightning
import torch
from hydra.core.config_store import ConfigStore
from lightning.pytorch.callbacks import ModelCheckpoint

ConfigStore.instance().store(name="settings", node={"optimizer": {"rate": 0.0}})


class Line(lightning.LightningModule):
    def __init__(self, rate):
        super().__init__()
        self.rate = rate
        self.layer = torch.nn.Linear(1, 1)

    def training_step(self, inputs):
        return ((self.layer(inputs) - 3 * inputs) ** 2).mean()

    def validation_step(self, inputs):
        self.log("val_loss", self.training_step(inputs), batch_size=len(inputs))

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), self.rate)


@hydra.main(version_base=None, config_name="settings")
def main(settings):
    loader = torch.utils.data.DataLoader(torch.randn(16, 1), batch_size=4)
    trainer = lightning.Trainer(
        max_epochs=3, accelerator="cpu", logger=False, callbacks=[ModelCheckpoint("checkpoints")]
    )
    trainer.fit(Line(settings.optimizer.rate), loader, loader)
    trainer.save_checkpoint("last.ckpt")
    trainer.validate(Line.load_from_checkpoint("last.ckpt", rate=0), loader)


main()
