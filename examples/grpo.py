"""Train a model on endless tasks with TRL's GRPO: python examples/grpo.py MODEL [--kind KIND] [--max_steps 1000] ...

It needs `pip install trl`, and a model whose chat template has tools. Each field of GRPOConfig is a flag, such as
`--use_cpu`.
"""

from transformers import HfArgumentParser
from trl import GRPOConfig, GRPOTrainer

import errands

parser = HfArgumentParser(GRPOConfig)
parser.add_argument("model")
parser.add_argument("--kind", default="retail", help="an installed kind of errand, or FILE.py")
parser.add_argument("--level", default="auto", help="empty for a kind that has no levels")
parser.set_defaults(output_dir="grpo", max_steps=1000, max_completion_length=16_000, shuffle_dataset=False)
config, args = parser.parse_args_into_dataclasses()

tasks = errands.stream(args.kind, seed=config.seed, level=args.level or None)
factory = errands.trl_environment(tasks, reward="progress")
GRPOTrainer(args.model, args=config, train_dataset=factory.dataset(), environment_factory=factory).train()
