import open_clip
import pytest
import timm
import torch
import torch.nn.functional as F

from reidtools.datasets.captions import tokenize, trim
from reidtools.errors import ReIDError
from reidtools.models.backbones import CLIPImage, CLIPText, ResNetIBN, TimmBackbone, TimmViT, TwoStemResNet
from reidtools.models.backbones.ibn import InstanceBatchNorm

CLIP = "ViT-B-16-quickgelu"
TINY = dict(
    embed_dim=16,
    vision_cfg=dict(width=32, head_width=8, layers=2, patch_size=8, image_size=(32, 16)),
    text_cfg=dict(width=32, heads=4, layers=2),
)


@pytest.mark.parametrize(
    ("name", "side"), [("resnet18", 4), ("resnet18d", 4), ("mobilenetv3_small_050", 2), ("test_vit", 4)]
)
def test_any_timm_model_gives_a_map_of_its_stated_width(name, side):
    backbone = TimmBackbone(name, input_size=(64, 64))
    shape = backbone(torch.randn(2, 3, 64, 64))["feature_map"].shape
    assert shape == (2, backbone.channels["feature_map"], side, side)


def test_a_resnet_drops_its_last_stage_and_freezes_its_first_blocks():
    backbone = TimmBackbone("resnet18", dropped_stages=1, frozen_blocks=3)
    assert backbone(torch.randn(2, 3, 64, 32))["feature_map"].shape == (2, backbone.channels["feature_map"], 4, 2)
    trained = {name[:8] for name, value in backbone.net.named_parameters() if value.requires_grad}
    assert trained == {"layer2.1", "layer3.0", "layer3.1"}


@pytest.mark.parametrize(
    ("name", "grid"), [("vit_small_patch14_reg4_dinov2", (4, 3)), ("vit_base_patch16_clip_quickgelu_224", (4, 2))]
)
def test_a_vit_sees_every_pixel_of_a_size_that_its_patches_do_not_divide(name, grid):
    backbone = TimmViT(name, (50, 30), options=dict(depth=1, embed_dim=48))
    images = torch.randn(2, 3, 50, 30, requires_grad=True)
    features = backbone(images)
    assert (features["embedding"].shape, features["feature_map"].shape) == ((2, 48), (2, 48, *grid))
    assert torch.autograd.grad(features["embedding"][:, 0].sum(), images)[0].all()


@torch.no_grad()
def test_a_vit_loads_open_clips_file_and_equals_its_image_tower(tmp_path):
    shape = TINY | {"vision_cfg": TINY["vision_cfg"] | dict(patch_size=16, image_size=224)}
    clip, images = open_clip.create_model(CLIP, pretrained_text=False, **shape).eval(), torch.randn(2, 3, 224, 224)
    torch.save(clip.state_dict(), path := str(tmp_path / "clip.pt"))
    options = dict(depth=2, embed_dim=32, num_heads=4)
    embedding = TimmViT("vit_base_patch16_clip_quickgelu_224", (224, 224), path, options=options)(images)["embedding"]
    torch.testing.assert_close(embedding @ clip.visual.proj, clip.encode_image(images))
    with pytest.raises(ReIDError, match=r"clip\.pt"):
        TimmViT("vit_base_patch16_clip_quickgelu_224", (224, 224), path, options=options | {"depth": 1})


def test_ibn_is_instance_norm_on_half_the_channels_in_all_stages_but_the_last():
    net, x = ResNetIBN("resnet18").net, torch.randn(3, 64, 5, 5)
    kinds = [{isinstance(block.bn1, InstanceBatchNorm) for block in net[f"layer{n}"]} for n in range(1, 5)]
    assert kinds == [{True}, {True}, {True}, {False}]
    wanted = torch.cat([F.instance_norm(x[:, :32]), F.batch_norm(x[:, 32:], None, None, training=True)], dim=1)
    torch.testing.assert_close(net.layer1[0].bn1(x), wanted)


def test_ibn_loads_plain_and_ibn_net_files(tmp_path):
    plain = {key: value + 1 for key, value in timm.create_model("resnet18").state_dict().items()}
    torch.save(plain, tmp_path / "plain.pth")
    state = ResNetIBN("resnet18", str(tmp_path / "plain.pth")).net.state_dict()
    assert torch.equal(state["layer2.1.bn1.BN.running_var"], plain["layer2.1.bn1.running_var"][64:])
    assert torch.equal(state["layer4.1.conv2.weight"], plain["layer4.1.conv2.weight"])

    torch.save(
        {"state_dict": {f"module.{k}": v for k, v in (state | {"fc.bias": torch.ones(9)}).items()}}, tmp_path / "i.pth"
    )
    torch.testing.assert_close(ResNetIBN("resnet18", str(tmp_path / "i.pth")).net.state_dict(), state)


@pytest.mark.parametrize("other", ["resnet10t", "resnet34"])
def test_weights_of_another_model_are_refused(other, tmp_path):
    torch.save(timm.create_model(other).state_dict(), tmp_path / "other.pth")
    with pytest.raises(ReIDError, match=r"other\.pth"):
        TimmBackbone("resnet18", str(tmp_path / "other.pth"))


@pytest.mark.parametrize("modality", [[0, 0, 0], [1, 1, 1], [1, 0, 1, 1, 0]], ids=str)
def test_each_sample_takes_its_own_stem(modality):
    backbone, images = TwoStemResNet("resnet18", non_local=(0, 1, 1, 0)).eval(), torch.randn(len(modality), 3, 32, 32)
    torch.nn.init.normal_(backbone.stems[1][0].weight)
    wanted = torch.cat([backbone.stems[m](image[None]) for image, m in zip(images, modality, strict=True)])
    torch.testing.assert_close(backbone(images, torch.tensor(modality))["stem"], wanted, atol=1e-4, rtol=1e-4)


def test_a_stem_with_no_samples_keeps_its_statistics():
    backbone = TwoStemResNet("resnet18")
    backbone(torch.randn(2, 3, 32, 32), torch.tensor([0, 0]))
    assert backbone.stems[0][1].running_mean.any()
    assert not backbone.stems[1][1].running_mean.any()


def last_attention(transformer, run):
    """All attention weights of the last block, (B, heads, L, L), as PyTorch computes them."""
    block, seen = transformer.resblocks[-1], []
    with block.register_forward_pre_hook(lambda _, args, kwargs: seen.append((args[0], kwargs)), with_kwargs=True):
        output = run()
    x, attention = block.ln_1(seen[0][0]), torch.nn.MultiheadAttention(32, 4, batch_first=True)
    attention.load_state_dict(block.attn.state_dict())
    return output, attention(x, x, x, attn_mask=seen[0][1].get("attn_mask"), average_attn_weights=False)[1]


@torch.no_grad()
def test_clip_towers_equal_open_clip(tmp_path):
    clip = open_clip.create_model(CLIP, pretrained_text=False, **TINY).eval()
    for parameter in clip.parameters():
        parameter.add_(0.1 * torch.randn_like(parameter))
    torch.save(clip.state_dict(), path := str(tmp_path / "clip.pt"))
    images, captions = torch.randn(2, 3, 32, 16), ["a man in a red coat", "woman"]
    ids = open_clip.tokenize(captions)

    image = CLIPImage(CLIP, path, options=TINY, input_size=(32, 16))(images)
    text = CLIPText(CLIP, path, options=TINY)(torch.from_numpy(trim(tokenize(captions)[0])))

    wanted, attention = last_attention(clip.visual.transformer, lambda: clip.encode_image(images))
    torch.testing.assert_close((image["embedding"], image["attention"]), (wanted, attention[:, :, 0]))
    wanted, attention = last_attention(clip.transformer, lambda: clip.encode_text(ids))
    torch.testing.assert_close((text["embedding"], text["attention"]), (wanted, attention[[0, 1], :, [7, 2], :8]))
    assert text["valid"].int().tolist() == [[0, 1, 1, 1, 1, 1, 1, 0], [0, 1, 0, 0, 0, 0, 0, 0]]
    assert image["valid"].sum(dim=1).tolist() == [8, 8]


@pytest.mark.parametrize(
    "arguments", [dict(name="hf-hub:someone/model"), dict(options=dict(weights_only=False))], ids=str
)
def test_a_model_files_settings_cannot_make_open_clip_load_anything(arguments, monkeypatch):
    monkeypatch.setattr(open_clip, "create_model", None)
    with pytest.raises(ReIDError):
        CLIPText(**{"name": CLIP} | arguments)
