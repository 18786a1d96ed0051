# RUN: %frontends %s
"""torch.compile gives PyTorch's results, however the parameters change."""
import copy
import tempfile
import unittest
from unittest import mock

import numpy as np
import refops
import torch
from refops import torch_backend
from torch import nn


def layers():
    return nn.Sequential(nn.Linear(8, 16), nn.GELU(), nn.Linear(16, 4)).eval()


class Compiling(unittest.TestCase):
    def setUp(self):
        torch._dynamo.reset()
        torch.manual_seed(0)
        self.enterContext(torch.no_grad())
        self.models = []
        self.enterContext(mock.patch.object(torch_backend, "load", self.load))

    def load(self, *arguments, **options):
        self.models.append(refops.load(*arguments, **options))
        return self.models[-1]

    def same(self, compiled, module, *inputs):
        torch.testing.assert_close(compiled(*inputs), module(*inputs),
                                   check_stride=True)

    def test_parameters_are_frozen_once(self):
        module = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8),
                               nn.MaxPool2d(2)).eval()
        module[1].running_mean.normal_()
        compiled = torch.compile(module, backend="refops")
        for _ in range(3):
            self.same(compiled, module, torch.randn(2, 3, 9, 9))
        self.assertEqual([len(one.inputs) for one in self.models], [1])

    def test_no_change_is_missed(self):
        def through_numpy(weight):
            weight.detach().numpy()[1, 2] += 1

        def one_element(weight):
            weight.data[3, 1] = 7

        def other_data(weight):
            weight.data = torch.randn_like(weight)

        x = torch.randn(5, 8)
        for change in (lambda weight: weight.add_(1), through_numpy,
                       one_element, other_data):
            module = layers()
            compiled = torch.compile(module, backend="refops")
            for _ in range(2):
                self.same(compiled, module, x)
                change(module[0].weight)
                torch.testing.assert_close(compiled(x), module(x))

    def test_inductors_setting_changes_nothing(self):
        module, x = layers(), torch.randn(5, 8)
        compiled = torch.compile(module, backend="refops")
        with torch._inductor.config.patch(freezing=True):
            self.same(compiled, module, x)
            self.assertEqual(len(self.models[0].inputs), 1)
            module[0].weight.data[3, 1] = 7
            self.same(compiled, module, x)
            module[0].weight = nn.Parameter(torch.randn(16, 8))
            self.same(compiled, module, x)

    def test_memory_that_numpy_shares_is_not_frozen(self):
        module, x = layers(), torch.randn(5, 8)
        array = np.ones((16, 8), np.float32)
        module[0].weight.data = torch.from_numpy(array)
        lent = module[2].weight.detach().numpy()
        compiled = torch.compile(module, backend="refops")
        self.same(compiled, module, x)
        array[2, 3] = lent[1, 1] = -5
        self.same(compiled, module, x)
        self.assertEqual([len(one.inputs) for one in self.models], [3])

    def test_a_mapped_checkpoint_is_frozen_until_it_is_written(self):
        module, x = layers(), torch.randn(5, 8)
        path = self.enterContext(tempfile.TemporaryDirectory()) + "/weights"
        torch.save(module.state_dict(), path)
        module.load_state_dict(torch.load(path, mmap=True), assign=True)
        compiled = torch.compile(module, backend="refops")
        self.same(compiled, module, x)
        self.assertEqual(len(self.models[0].inputs), 1)
        module[0].weight.data[3, 1] = 7
        self.same(compiled, module, x)

    def test_a_parameter_that_keeps_changing_becomes_an_input(self):
        module, x = layers(), torch.randn(5, 8)
        compiled = torch.compile(module, backend="refops")
        for _ in range(12):
            module[2].bias.add_(1)
            self.same(compiled, module, x)
        self.assertLess(len(self.models), 6)
        self.assertEqual(len(self.models[-1].inputs), 2)

    def test_modules_of_one_class_keep_their_own_parameters(self):
        modules, x = [layers(), layers()], torch.randn(5, 8)
        compiled = [torch.compile(one, backend="refops") for one in modules]
        for pair in [*zip(compiled, modules)] * 2:
            self.same(*pair, x)
        self.assertEqual(len(self.models), 2)

    def test_one_model_serves_all_sizes(self):
        module = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True).eval()
        compiled = torch.compile(module, backend="refops", dynamic=True)
        for shape in ((2, 5, 16), (3, 9, 16), (4, 20, 16)):
            self.same(compiled, module, torch.randn(shape))
        self.assertEqual(len(self.models), 1)

    def test_fused_layers(self):
        x, ahead = torch.randn(2, 5, 16), torch.ones(5, 5).triu(1).bool()
        padding = torch.arange(5) >= torch.tensor([[3], [5]])
        layer = nn.TransformerEncoderLayer(
            16, 2, 32, activation="gelu", batch_first=True, norm_first=True)
        self.same(torch.compile(layer.eval(), backend="refops"), layer, x,
                  ahead, padding)
        attention = layer.self_attn
        self.same(torch.compile(attention, backend="refops"), attention, x, x,
                  x, padding)

    def test_numbers_strides_and_writes(self):
        def function(x, total, count):
            total.add_(x.sum())
            return (x * count).t(), x.shape[0] + 1, x.to(torch.bfloat16)

        compiled = torch.compile(function, backend="refops")
        for rows, count in ((2, 3), (4, 5), (5, 6)):
            x, total = torch.randn(rows, 3), torch.ones(())
            expected = copy.deepcopy(total)
            torch.testing.assert_close(
                compiled(x, total, count), function(x, expected, count),
                check_stride=True)
            torch.testing.assert_close(total, expected)

    def test_gradients_are_refused(self):
        module, x = layers(), torch.randn(5, 8)
        with torch.enable_grad():
            y = torch.compile(module, backend="refops")(x)
            torch.testing.assert_close(y, module(x))
            with self.assertRaisesRegex(refops.Error, "inference"):
                y.sum().backward()


unittest.main()
