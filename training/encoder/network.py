"""The classifier: a small BERT that scores each token and pools the scores."""

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import BertModel

BASE = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
MAX_TOKENS = 128
MASKED = -1e4


def load_tokenizer() -> Tokenizer:
    """Return the base model's tokenizer, set neither to pad nor to truncate."""
    tokenizer: Tokenizer = Tokenizer.from_pretrained(BASE, revision=REVISION)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


class Network(nn.Module):
    """Gives the log-odds that a passage, and each token in it, is injected.

    The passage's odds are the mean of its tokens' odds, so one rogue sentence
    stands out however ordinary the text around it is.
    """

    def __init__(self) -> None:
        super().__init__()
        self.bert = BertModel.from_pretrained(
            BASE,
            revision=REVISION,
            add_pooling_layer=False,
            # On a CPU, the fused kernel's backward pass and dropout are both slow.
            attn_implementation="eager",
            attention_probs_dropout_prob=0.0,
            hidden_dropout_prob=0.0,
        )
        # Words that training never meets keep their place among those it does.
        self.bert.embeddings.requires_grad_(False)
        self.bert.encoder.layer[0].requires_grad_(False)
        self.head = nn.Linear(self.bert.config.hidden_size, 1)

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        states = self.bert(input_ids=ids, attention_mask=mask).last_hidden_state
        tokens = self.head(states).squeeze(-1).float()
        pooled = torch.logsumexp(tokens.masked_fill(mask == 0, MASKED), dim=1)
        return pooled - mask.sum(dim=1).log(), tokens
