"""The reference implementations' answers for the three networks of `examples/`. It needs PyTorch.

`real FOLDER` writes those on the public weights, and PyTorch's exports, for `networks.py`.
`small FILE` writes those on small random weights, for `examples/test_networks.py`.
"""

import sys
from pathlib import Path

import numpy as np
import torch
import torchvision
import transformers
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

sys.path.append(str(Path(__file__).parent.parent / "examples"))
from network_inputs import PROMPT, TOKENS, images, random_weight, sound


class Step(torch.nn.Module):
    """GPT-2 from new tokens and its cache to the next logits and the longer cache."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, tokens, past):
        cache = transformers.DynamicCache(zip(past[::2], past[1::2], strict=True))
        logits = self.model(tokens, past_key_values=cache, logits_to_keep=1).logits
        return logits, *(own for layer in cache.layers for own in (layer.keys, layer.values))


def answers(gpt2, resnet, whisper):
    prompt = torch.tensor([PROMPT]) % gpt2.config.vocab_size
    options = {"attention_mask": torch.ones_like(prompt), "do_sample": False, "eos_token_id": None}
    tokens = gpt2.generate(prompt, max_new_tokens=TOKENS, **options)
    samples = sound(whisper.config.max_source_positions * 320)
    extractor = transformers.WhisperFeatureExtractor()
    # In float32, the reference's own rounding errors are above 1e-3.
    features = torch.tensor(extractor._np_extract_fbank_features(samples, "cpu")).double()
    return {
        "tokens": tokens[0],
        "logits": resnet(torch.tensor(images())),
        "features": features,
        "states": whisper.model.encoder.double()(features).last_hidden_state,
    }


def real(folder):
    gpt2 = transformers.GPT2LMHeadModel.from_pretrained("distilbert/distilgpt2")
    resnet = torchvision.models.resnet18().eval()
    resnet.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
    whisper = transformers.WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")
    np.savez(folder / "answers.npz", **answers(gpt2, resnet, whisper))

    # The default exporter gives this network wrong logits, in PyTorch 2.10.
    options = {"dynamo": False, "input_names": ["x"], "dynamic_axes": {"x": [0]}}
    torch.onnx.export(resnet, (torch.tensor(images()),), folder / "torch_resnet.onnx", **options)
    free = torch.export.Dim.DYNAMIC
    past = [torch.zeros(1, 12, 3, 64) for _ in range(12)]
    example, sizes = (torch.tensor([PROMPT]), past), [{1: free}, [{2: free}] * 12]
    torch.onnx.export(Step(gpt2).eval(), example, folder / "torch_gpt2.onnx", dynamic_shapes=sizes)


def small(file):
    sizes = {"vocab_size": 50, "bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 0}
    gpt2 = transformers.GPT2Config(n_embd=128, n_head=2, n_layer=2, n_positions=128, **sizes)
    sizes |= {"encoder_layers": 2, "encoder_attention_heads": 2, "encoder_ffn_dim": 32}
    sizes |= {"decoder_layers": 0, "decoder_attention_heads": 2, "decoder_start_token_id": 0}
    whisper = transformers.WhisperConfig(d_model=128, max_source_positions=8, **sizes)
    block = torchvision.models.resnet.BasicBlock
    models = {
        "gpt2": transformers.GPT2LMHeadModel(gpt2),
        "resnet": torchvision.models.ResNet(block, [2, 1, 1, 1], num_classes=10),
        "whisper": transformers.WhisperForConditionalGeneration(whisper),
    }
    shapes = {}
    for network, model in models.items():
        for name, weight in model.eval().state_dict().items():
            if weight.is_floating_point() and not name.startswith(("lm_head", "proj_out")):
                weight.copy_(torch.tensor(random_weight(name, weight.shape)))
                shapes[f"{network} {name}"] = weight.shape
    np.savez_compressed(file, **shapes, **answers(*models.values()))


if __name__ == "__main__":
    with torch.no_grad():
        {"real": real, "small": small}[sys.argv[1]](Path(sys.argv[2]))
