from reidtools.models.heads.bn_neck import BNNeck
from reidtools.models.heads.local_embedding import LocalEmbedding

__all__ = ["BNNeck", "LocalEmbedding"]
