"""Train a model on endless retail tasks with TRL's GRPO: python examples/grpo.py MODEL [STEPS]

It needs `pip install trl`, and a model whose chat template has tools.
"""

import sys

from trl import GRPOConfig, GRPOTrainer

import errands

tasks = errands.stream("retail", seed=0, level="auto")
factory = errands.trl_environment(tasks, reward="progress")
steps = int(sys.argv[2]) if sys.argv[2:] else 1000
config = GRPOConfig("grpo", max_steps=steps, max_completion_length=16_000, shuffle_dataset=False)
GRPOTrainer(sys.argv[1], args=config, train_dataset=factory.dataset(), environment_factory=factory).train()
