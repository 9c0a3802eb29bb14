import copy

import torch

from uvkit.engine import ConvMuon


def parameters_and_gradients():
    torch.manual_seed(0)
    kernel = torch.randn(24, 8, 3, 3).contiguous(memory_format=torch.channels_last)
    return [kernel.requires_grad_(), torch.randn(24, requires_grad=True)], [
        (torch.randn(24, 8, 3, 3), torch.randn(24)) for _ in range(4)
    ]


def take_steps(optimiser, parameters, gradients):
    for step in gradients:
        for parameter, gradient in zip(parameters, step, strict=True):
            parameter.grad = torch.empty_like(parameter).copy_(gradient.view(parameter.shape))
        optimiser.step()


def test_kernels_step_as_in_torchs_muon_and_the_rest_as_in_adam():
    (kernel, bias), gradients = parameters_and_gradients()
    start = kernel.detach().flatten(1).clone()
    matrix, vector = start.clone().requires_grad_(), bias.detach().clone().requires_grad_()
    take_steps(ConvMuon([kernel, bias], lr=0.01), [kernel, bias], gradients)
    muon = torch.optim.Muon([matrix], lr=0.01, weight_decay=0, adjust_lr_fn="match_rms_adamw")
    take_steps(muon, [matrix], [step[:1] for step in gradients])
    take_steps(torch.optim.Adam([vector], lr=0.01), [vector], [step[1:] for step in gradients])
    assert (kernel.flatten(1) - matrix).norm() < 0.03 * (matrix - start).norm()  # torch's works in bfloat16
    torch.testing.assert_close(bias, vector)


def test_it_resumes_from_its_state():
    parameters, gradients = parameters_and_gradients()
    take_steps(first := ConvMuon(parameters, lr=0.01), parameters, gradients[:2])
    second = ConvMuon(copies := copy.deepcopy(parameters), lr=0.01)
    second.load_state_dict(copy.deepcopy(first.state_dict()))
    take_steps(first, parameters, gradients[2:])
    take_steps(second, copies, gradients[2:])
    torch.testing.assert_close(copies, parameters, atol=0, rtol=0)


def test_mixed_precision_skips_a_step_that_overflowed():
    parameters, _ = parameters_and_gradients()
    before, scaler = copy.deepcopy(parameters), torch.amp.GradScaler("cpu")
    scaler.scale(parameters[0].sum() * torch.inf).backward()
    scaler.step(ConvMuon(parameters, lr=0.01, fused=True))
    torch.testing.assert_close(parameters, before)
