"""TRL's own GRPOTrainer on a CPU, with a tiny model of random weights. It shows that the plumbing works, and no more.

Run it in an environment that has `trl` and Errands. The trainer renders the tools, parses the model's calls, carries
them out, collects the rewards and updates the weights. Only the sampling is scripted: of each task's two rollouts, one
writes the reference play and must earn 1, and one gives up and must earn 0. In a last step the model samples freely.
"""

import json
import tempfile
from itertools import islice

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast, Qwen3Config, Qwen3ForCausalLM
from trl import GRPOConfig, GRPOTrainer
from trl.chat_template_utils import qwen3_chat_template

import errands

STEPS, END, ASSISTANT = 2, "<|im_end|>", "<|im_start|>assistant"


def tokenizer_for(texts: list[str]) -> PreTrainedTokenizerFast:
    """It learns the very texts that it will meet, so that they come to few tokens."""
    core = Tokenizer(models.BPE())
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(False, use_regex=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    core.train_from_iterator(texts, trainers.BpeTrainer(vocab_size=2500, initial_alphabet=alphabet))
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=core, eos_token=END, pad_token="<|endoftext|>")
    tokenizer.add_tokens(["<|im_start|>", "<tool_call>", "</tool_call>", "<think>", "</think>"])
    tokenizer.chat_template = qwen3_chat_template
    return tokenizer


def scripted(tokenizer: PreTrainedTokenizerFast, tasks: list[errands.Task]):
    def generate(input_ids: torch.Tensor, **_: object) -> torch.Tensor:
        replies = []
        for row, text in enumerate(tokenizer.batch_decode(input_ids)):
            task = next(each for each in tasks if each.request in text)
            calls = task.solution[text.count(ASSISTANT) - 1 :] if row == 0 else []
            call = calls and json.dumps({"name": calls[0]["name"], "arguments": calls[0]["args"]})
            replies.append((f"<tool_call>\n{call}\n</tool_call>" if call else "Goodbye.") + END)
        padded = tokenizer(replies, padding=True, padding_side="right", return_tensors="pt")
        return torch.cat([input_ids, padded["input_ids"]], dim=1)

    return generate


def train(model: Qwen3ForCausalLM, tokenizer: PreTrainedTokenizerFast, steps: int, length: int) -> list[list[float]]:
    """Each step's rewards."""
    factory, rewards = errands.trl_environment(errands.stream("retail", level=1), reward="progress"), []

    def noted(environments: list, **_: object) -> list[float]:
        rewards.append([each.get_reward() for each in environments])
        return [0.0] * len(environments)

    with tempfile.TemporaryDirectory() as folder:
        config = GRPOConfig(
            folder,
            max_steps=steps,
            num_generations=2,
            per_device_train_batch_size=2,
            max_completion_length=length,
            shuffle_dataset=False,
            learning_rate=1e-3,
            logging_steps=1,
            use_cpu=True,
            bf16=False,
            gradient_checkpointing=False,
            save_strategy="no",
        )
        GRPOTrainer(
            model, noted, config, factory.dataset(), processing_class=tokenizer, environment_factory=factory
        ).train()
    return rewards


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    stream = errands.stream("retail", level=1)
    tasks = [*islice(stream, STEPS + 4)]  # The trainer looks at some rows that it does not play.
    texts = [json.dumps(tool) for tool in stream.start(tasks[0]).tools]
    texts += [
        json.dumps(episode.call(c["name"], **c["args"]), separators=(",", ":"))
        for task in tasks
        for episode in [stream.start(task)]
        for c in task.solution
    ]
    tokenizer = tokenizer_for(texts)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 1, "num_key_value_heads": 1}
    model = Qwen3ForCausalLM(Qwen3Config(vocab_size=len(tokenizer), num_hidden_layers=1, head_dim=16, **sizes))
    before = model.lm_head.weight.detach().clone()

    model.generate = scripted(tokenizer, tasks)
    played = train(model, tokenizer, STEPS, 8000)
    del model.generate
    sampled = train(model, tokenizer, 1, 16)
    moved = float((model.lm_head.weight.detach() - before).abs().max())
    print(json.dumps({"scripted": played, "sampled": sampled, "largest_change_of_a_weight": moved}))
    assert played == [[1, 0]] * STEPS and sampled == [[0, 0]] and moved > 0


if __name__ == "__main__":
    main()
