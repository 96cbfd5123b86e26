"""The supervised-attention layer, the paper's equations and the recurrent layers."""
