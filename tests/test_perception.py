"""The losses, layers and augmentations of Béres (2021), against hand-worked values and `torch.distributions`."""

import math

import numpy as np
import pytest
import torch
from torch.distributions import Normal, kl_divergence
from torch.nn.functional import conv2d, interpolate

from anylane.datasets.duckie_scenes import DuckieStream
from anylane.datasets.scenes import RENDERINGS, Batch, Shape
from anylane.perception import examples, trainer
from anylane.perception.decoders import UpConv
from anylane.perception.encoders import make_encoder
from anylane.perception.examples import Examples, make_examples
from anylane.perception.layers import scale_pixels
from anylane.perception.methods import METHODS
from anylane.perception.settings import PerceptionSettings
from anylane.runs.resolve import resolve

CPU, SHAPE = torch.device("cpu"), Shape(6, (48, 64), 16)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="module")
def scenes():
    return DuckieStream(SHAPE, "visual", 0).batch(0, RENDERINGS)


def calibrated(method, scenes, **settings):
    encoder = make_encoder(PerceptionSettings(method=method, style="thesis", decoder=(16, 8), **settings))
    encoder.calibrate([shown := make_examples(METHODS[method], scenes, None, CPU)])
    return encoder, shown


def test_the_supervised_and_invariance_losses_by_hand():
    encoder = make_encoder(PerceptionSettings(method="sup-can", labels="curvature"))
    labels = torch.zeros(2, 15)
    labels[:, :3] = torch.tensor([[0.0, 0.1, -2], [0.2, 0.5, 6]])  # normalized, these are all -1 and all 1
    shown = Examples(labels, dict.fromkeys(("canonical", "randomized"), torch.zeros(2, 32, 64, 3)))
    encoder.calibrate([shown])
    encoder.layers.forward = lambda _: torch.tensor([[-1, -1, 1], [0, 1, 1], [-1, 2, 1], [0, 1, 0.0]])
    loss, measures = encoder.loss(shown)
    assert loss.item() == pytest.approx((4 + 1) / 2 + (9 + 1) / 2)
    assert measures["offset_error_cm"].item() == pytest.approx(5)
    assert measures["curvature_error_per_m"].item() == pytest.approx(4)
    assert measures["randomized_angle_error_deg"].item() == pytest.approx(math.degrees(0.3))


def test_the_default_loss_counts_a_pose_far_off_the_lane_half():
    encoder = make_encoder(PerceptionSettings())
    labels = torch.zeros(2, 15)
    labels[1, 0] = -0.18
    encoder.layers.forward = lambda _: encoder.true_labels(labels) + 1
    loss, measures = encoder.loss(Examples(labels, {"randomized": torch.zeros(2, 32, 64, 3)}))
    assert loss.item() == pytest.approx((1 + 0.5) / 2 * (1 - 0.15 / 2))
    assert measures["offset_error_cm"].item() == pytest.approx(4)


def test_scaling_leaves_the_frames_as_they_were():
    frames = torch.full((1, 32, 64, 3), 9.0)
    assert scale_pixels(frames, PerceptionSettings()).abs().max() < 1e-4
    assert (frames == 9).all()


def test_the_variational_and_invariance_losses_are_those_of_the_distributions(scenes):
    encoder, shown = calibrated("vae-seg", scenes)
    encoder.layers[-1].weight.data *= 300  # so that the posteriors differ
    target = shown.frames["canonical"] / 255
    own, other = (encoder.posterior(shown.frames[view]) for view in ("segmented", "randomized"))
    own, other = (Normal(each.mean, each.log_deviation.exp()) for each in (own, other))
    torch.manual_seed(1)
    pixels = Normal(encoder.decoder(own.rsample()), target.std(dim=0, correction=0).clamp(min=0.02))
    error = pixels.log_prob(pixels.mean) - pixels.log_prob(target)  # equation 4.3 leaves out the constant
    terms = [error, kl_divergence(own, Normal(0, 1)), kl_divergence(other, own)]
    torch.manual_seed(1)
    loss, measures = encoder.loss(shown)
    assert [each.item() for each in measures.values()] == pytest.approx([t.mean().item() for t in terms], rel=1e-3)
    assert loss.item() == pytest.approx(sum(term.sum().item() for term in terms) / len(target), rel=1e-3)
    assert terms[2].mean().item() != pytest.approx(kl_divergence(own, other).mean().item(), rel=1e-2)


def test_the_decoder_starts_at_the_mean_colour_and_a_constant_pixel_is_safe():
    frames = np.full((4, 32, 64, 3), (0, 51, 255), np.uint8)
    encoder, shown = calibrated("vae", Batch(np.zeros((4, 15)), {"canonical": frames}))
    assert encoder.decoder.doublings[-1].bias[1].item() == pytest.approx(math.log(0.2 / 0.8), abs=1e-5)
    assert encoder.decoder(torch.zeros(1, 32)).mean(dim=(0, 1, 2)).tolist() == pytest.approx([0, 0.2, 1], abs=0.02)
    encoder.loss(shown)[0].backward()
    assert all(weight.grad.isfinite().all() for weight in encoder.parameters())


def test_a_sketch_keeps_a_thin_line_whole_and_drops_the_light():
    decoder = make_encoder(PerceptionSettings(method="vae-rnd")).decoder
    frames = torch.full((2, 32, 64, 3), 20.0)
    frames[:, 10] = 102
    frames[1] = 2 * (frames[1] + 6) - 6  # twice the light
    plain, lines = (decoder.target(frames, is_randomized) for is_randomized in (False, True))
    assert plain[0, :, 7, 0].tolist() == pytest.approx([20 / 255] * 5 + [0.4] + [20 / 255] * 10)
    assert (lines[0, :, 7, 0] > 0.01).nonzero().ravel().tolist() == [5]
    torch.testing.assert_close(lines[0], lines[1])
    decoder.start_at(torch.tensor([0.1, 0.5, 0.8]))
    assert decoder(torch.zeros(1, 32)).mean(dim=(0, 1, 2)).tolist() == pytest.approx([0.1, 0.5, 0.8], abs=0.01)


def test_latents_have_unit_length_and_a_temperature_scales_their_noise(scenes):
    encoder, shown = calibrated("vae", scenes)
    encoder.layers[-1].bias.data = torch.tensor([100.0] + [0] * 31 + [math.log(2)] * 32)
    frames = shown.frames["canonical"].repeat(20, 1, 1, 1)
    assert torch.equal(encoder(frames), encoder(frames))
    for temperature in (0.5, 1):
        latents = encoder(frames, temperature).detach()
        np.testing.assert_allclose(latents.norm(dim=1), 1, rtol=1e-5)
        assert latents[:, 1:].std().item() == pytest.approx(2 * temperature / 100, rel=0.05)


def test_the_fast_doubling_equals_the_plain_one():
    layer, small = UpConv(3, 5), torch.randn(2, 3, 5, 7)
    plain = conv2d(interpolate(small, scale_factor=2), layer.weight, layer.bias, padding=1)
    torch.testing.assert_close(layer(small), plain)


def test_the_thesis_preset_has_its_tables():
    recipe = resolve("dvae-can", "thesis", {}, None)
    encoder, seeing, steering = make_encoder(recipe.perception), recipe.perception, recipe.control
    weights = [list(each.shape) for name, each in encoder.named_parameters() if name.endswith("weight")]
    same = [[64, 64, 3, 3]] * 3
    assert weights == [[64, 3, 3, 3], *same, [16, 64 * 5 * 10], [64 * 5 * 10, 8], *same, [3, 64, 3, 3]]
    assert encoder.decoder(torch.zeros(1, 8)).shape == (1, 80, 160, 3)
    assert (seeing.scenes, seeing.frames / seeing.scenes, seeing.learning_rate) == (200_000, 20, 0.001)
    assert (steering.steps, steering.envs * steering.rollout, steering.batch, steering.epochs) == (
        131_072,
        2048,
        64,
        10,
    )
    assert (steering.learning_rate, steering.discount, *np.log(steering.exploration)) == (3e-4, 0.96, -1.2, -1.2)
    assert make_encoder(resolve("sup", "thesis", {}, None).perception).size == 3


def test_a_random_convolution_keeps_the_edges_and_fills_the_range():
    frames = torch.zeros(8, 10, 12, 3, dtype=torch.uint8)
    frames[:, :, 6:] = 200
    mixed = examples.random_convolution(frames)
    assert (mixed.flatten(1).amin(dim=1).tolist(), mixed.flatten(1).amax(dim=1).tolist()) == ([0] * 8, [255] * 8)
    assert (mixed.diff(dim=2).abs().amax(dim=(0, 1, 3)) > 0.01).nonzero().ravel().tolist() == [4, 5, 6]
    assert not torch.equal(mixed[0], mixed[1])


def test_half_of_a_mixed_batch_is_real_and_red_stays_red():
    red, blue = (np.full((64, 8, 8, 3), colour, np.uint8) for colour in ((200, 0, 0), (0, 0, 200)))
    shown = make_examples(METHODS["vae-real"], Batch(np.zeros((64, 15)), {"randomized": blue}), red[:3], CPU)
    colours = shown.frames["randomized"].mean(dim=(1, 2))
    assert colours.argmax(dim=1).tolist() == [0] * 32 + [2] * 32
    assert colours.amax(dim=1).std() > 20


@pytest.mark.parametrize("method", ["sup-can", "vae-can"])
def test_bfloat16_gives_nearly_the_same_first_step(method, monkeypatch):
    def first(precision):
        settings = PerceptionSettings(method=method, frames=6, batch=6, precision=precision)
        return trainer.PerceptionTrainer(settings, DuckieStream(SHAPE, "visual", 0), 0, CPU).train_round(0)

    monkeypatch.setattr(trainer, "has_bfloat16", lambda: True)
    assert first("auto") == pytest.approx(first("float32"), rel=0.05)
    assert first("auto") != first("float32")


def test_soap_turns_the_short_sides_of_convolutions_and_resumes_exactly():
    def begun():
        settings = PerceptionSettings(frames=6 * 40, batch=6, optimizer="soap")
        return trainer.PerceptionTrainer(settings, DuckieStream(SHAPE, "visual", 0), 0, CPU)

    whole, resumed = begun(), begun()
    whole.train_round(0)
    resumed.restore({name: each.clone().contiguous() for name, each in whole.state().items()})
    assert resumed.train_round(1) == whole.train_round(1)
    first, second = [each for weight, each in whole.optimizers[0].state.items() if weight.ndim == 4][:2]
    assert (first["left"].shape, first["right"].shape) == ((16, 16), (48, 48))
    assert "right" not in second
