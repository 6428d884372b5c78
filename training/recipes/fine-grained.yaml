description: One attention weight for each dimension of the context (Choi, Cho and Bengio 2018)
extends: bahdanau-gru
model: {attention: fine-grained}
