# RUN: %python %s
"""Scripts that were written for ONNX Runtime."""
import json
import queue
import unittest
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper

import refops as ort
from support import Test, dense, equal, onnx_model, relu, value, whole

W, X = whole(4, 3), whole(2, 4, seed=1)
Y = relu(X @ W)


def session_of(model, *arguments, **options):
    return ort.InferenceSession(model.SerializeToString(), *arguments,
                                **options)


class Session(Test):
    def test_run(self):
        model = dense(W)
        model.graph.output.append(value("sums", None))
        session = session_of(model, providers=ort.get_available_providers())
        for names in (None, []):
            equal(session.run(names, {"x": X}), [Y, X @ W])
        equal(session.run(["sums", "y"], {"x": X.tolist()}), [X @ W, Y])
        equal(session.run(output_names=["y"], input_feed={"x": X},
                          run_options=ort.RunOptions()), [Y])

    def test_descriptions(self):
        model = dense(W)
        model.producer_name, model.model_version = "mäker", 7
        helper.set_model_props(model, {"labels": "a,b"})
        session = session_of(model)
        self.assertEqual(
            [(one.name, one.type, one.shape)
             for one in session.get_inputs() + session.get_outputs()],
            [("x", "tensor(float)", ["batch", 4]),
             ("y", "tensor(float)", ["batch", 3])])
        meta = session.get_modelmeta()
        self.assertEqual((meta.producer_name, meta.graph_name, meta.version,
                          meta.custom_metadata_map),
                         ("mäker", "net", 7, {"labels": "a,b"}))

    def test_zip_map(self):
        for key, labels in (("strings", ["cat", "dog"]), ("int64s", [7, -1])):
            node = helper.make_node("ZipMap", ["x"], ["p"], "", None,
                                    "ai.onnx.ml",
                                    **{f"classlabels_{key}": labels})
            session = session_of(onnx_model(
                [node], [value("x", [None, 2])],
                [helper.make_empty_tensor_value_info("p")]))
            self.assertEqual(session.run(None, {"x": [[0.25, 0.75]]}),
                             [[dict(zip(labels, [0.25, 0.75]))]])
            self.assertEqual(session.get_outputs()[0].type,
                             f"seq(map({key[:-1]},tensor(float)))")

    def test_string_labels(self):
        def ml(op, inputs, outputs, **attributes):
            return helper.make_node(op, inputs, outputs, domain="ai.onnx.ml",
                                    **attributes)
        nodes = [
            ml("LinearClassifier", ["x"], ["best", "scores"],
               classlabels_strings=["cat", "dög"], coefficients=[1., -1.]),
            helper.make_node("Cast", ["best"], ["a"], to=TensorProto.STRING),
            helper.make_node("ArgMin", ["scores"], ["worst"], axis=1),
            ml("ArrayFeatureExtractor", ["classes", "worst"], ["b"]),
            ml("LabelEncoder", ["worst"], ["c"], keys_int64s=[1],
               values_strings=["one"], default_string="other")]
        model = onnx_model(nodes, [value("x", [None, 1])], [
            helper.make_tensor_value_info(name, TensorProto.STRING, None)
            for name in "abc"])
        model.graph.initializer.append(helper.make_tensor(
            "classes", TensorProto.STRING, [2], [b"no", b"yes"]))
        session, feed = session_of(model), {"x": [[2], [-3]]}
        for results in (session.run(None, feed), session.model(feed).values()):
            self.assertEqual(
                [result.tolist() for result in results],
                [["cat", "dög"], [["yes", "no"]], [["one"], ["other"]]])
        self.assertEqual(session.get_outputs()[0].type, "tensor(string)")

    def test_options(self):
        options = ort.SessionOptions()
        options.intra_op_num_threads = 2
        options.graph_optimization_level = (
            ort.GraphOptimizationLevel.ORT_DISABLE_ALL)
        options.add_session_config_entry("session.disable_prepacking", "1")
        options.add_session_config_entry("session.set_denormal_as_zero", "1")
        options.add_free_dimension_override_by_name("batch", 2)
        options.add_free_dimension_override_by_name("of_another_model", 5)
        with self.assertWarnsRegex(UserWarning, "CUDAExecutionProvider"):
            session = session_of(dense(W), options, [
                ("CUDAExecutionProvider", {}), "CPUExecutionProvider"])
        self.assertEqual(session.get_providers(), ["CPUExecutionProvider"])
        self.assertEqual(session.get_inputs()[0].shape, [2, 4])
        equal(session.run(None, {"x": X}), [Y])

    def test_denotation(self):
        model, options = dense(W), ort.SessionOptions()
        axes = model.graph.input[0].type.tensor_type.shape.dim
        axes[0].denotation = "DATA_BATCH"
        options.add_free_dimension_override_by_denotation("data_batch", 2)
        self.assertEqual(session_of(model, options).get_inputs()[0].shape,
                         [2, 4])

    def test_custom_ops_are_refused(self):
        options = ort.SessionOptions()
        options.register_custom_ops_library("ops.so")
        with self.refuses("custom ops of ops.so"):
            session_of(dense(W), options)

    def test_added_initializers(self):
        other = ort.OrtValue.ortvalue_from_numpy(-W)
        shared, external = ort.SessionOptions(), ort.SessionOptions()
        shared.add_initializer("w", other)
        external.add_external_initializers(["w"], [other])
        for options in (shared, external):
            equal(session_of(dense(W), options).run(None, {"x": X}),
                  [relu(X @ -W)])
        external.add_external_initializers(["v"], [other])
        with self.refuses("no initializer named 'v'"):
            session_of(dense(W), external)

    def test_bytes_with_external_data(self):
        Path("in").mkdir()
        onnx.save(dense(W), "in/m.onnx", save_as_external_data=True,
                  location="data", size_threshold=0)
        content, data = (Path("in", name).read_bytes()
                         for name in ("m.onnx", "data"))
        folder, memory = ort.SessionOptions(), ort.SessionOptions()
        folder.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", "in")
        memory.add_external_initializers_from_files_in_memory(
            ["data"], [data], [len(data)])
        for options in (folder, memory):
            equal(ort.InferenceSession(content, options).run(None, {"x": X}),
                  [Y])
        folder.optimized_model_filepath = "elsewhere.onnx"
        with self.refuses("cannot write external data"):
            ort.InferenceSession(content, folder)

    def test_files_that_options_ask_for(self):
        options = ort.SessionOptions()
        options.optimized_model_filepath = "saved.onnx"
        options.enable_profiling = True
        session = session_of(dense(W), options)
        session.run(None, {"x": X})
        [event] = json.loads(Path(session.end_profiling()).read_text())
        self.assertEqual(event["name"], "model_run")
        equal(ort.InferenceSession("saved.onnx").run(None, {"x": X}), [Y])

    def test_overridden_initializer(self):
        model = dense(W)
        model.graph.input.append(value("w", W.shape))
        session = session_of(model)
        self.assertEqual(
            [[one.name for one in args] for args in (
                session.get_inputs(), session.get_overridable_initializers())],
            [["x"], ["w"]])
        for w in (-W, None, 2 * W):
            equal(session.run(None, {"x": X, "w": w}),
                  [relu(X @ (W if w is None else w))])

    def test_scalar_with_axes_and_a_repeated_output(self):
        session = session_of(onnx_model(
            [helper.make_node("Neg", ["x"], ["y"])], [value("x", [])],
            [value("y", None)] * 2))
        for x in (whole(), whole(1), whole(1, 1)):
            first, second = session.run(None, {"x": x})
            equal(first, -x, strict=True)
            equal(second, -x, strict=True)

    def test_run_async(self):
        session, answers = session_of(dense(W)), queue.Queue()
        for feed in ({"x": X}, {}):
            session.run_async(None, feed, lambda *all: answers.put(all), 7)
            results, data, complaint = answers.get(timeout=60)
            equal(results, [Y] if feed else [])
            self.assertEqual((data, "missing" in complaint), (7, not feed))

    def test_values(self):
        held = ort.OrtValue.ortvalue_from_numpy(np.asfortranarray(X))
        equal(ort.OrtValue.at(held.data_ptr(), held.element_type(),
                              held.shape()).numpy(), X)
        held.update_inplace(-X)
        equal(np.from_dlpack(held), -X)
        with self.refuses("cannot replace"):
            held.update_inplace(X[0])

    def test_one_buffer_as_input_and_output(self):
        w, x = whole(4, 4), X.copy()
        session, held = session_of(dense(w)), ort.OrtValue(x)
        binding, options = ort.IOBinding(session), ort.RunOptions()
        binding.bind_ortvalue_input("x", held)
        binding.bind_ortvalue_output("y", held)
        for _ in range(2):
            session.run_with_iobinding(binding, options)
        equal(x, relu(relu(X @ w) @ w))
        options.terminate = True
        with self.refuses("terminate"):
            session.run_with_iobinding(binding, options)
        binding.bind_ortvalue_output("y", ort.OrtValue(whole(4)))
        with self.refuses("is bound to"):
            session.run_with_iobinding(binding)

    def test_binding(self):
        session, y = session_of(dense(W)), np.zeros_like(Y)
        binding = session.io_binding()
        binding.bind_cpu_input("x", X)
        binding.bind_output("y")
        session.run_with_iobinding(binding)
        equal(binding.copy_outputs_to_cpu(), [Y])
        for element in (np.float32, TensorProto.FLOAT):
            y.fill(0)
            binding.bind_output("y", "cpu", 0, element, y.shape, y.ctypes.data)
            session.run_with_iobinding(binding)
            equal(y, Y)
        [result] = session.run_with_ort_values(
            None, {"x": ort.OrtValue.ortvalue_from_numpy(X)})
        equal(result.numpy(), Y)

    def test_damaged_files(self):
        content = dense(W).SerializeToString()
        for damaged in (b"", b"abc", content[:-30], b"\x38" + b"\xff" * 12):
            with self.assertRaises(ort.ort.errors.InvalidProtobuf):
                ort.InferenceSession(damaged)
        with self.assertRaises(ort.ort.errors.NoSuchFile):
            ort.InferenceSession("absent.onnx")

    def test_mistakes(self):
        session = session_of(dense(W))
        for names, feed, pattern in [
                (["z"], {"x": X}, "no output named 'z'"),
                (None, {}, "'x' is missing"), (None, X, "feed"),
                (None, {"x": X.astype("f8")}, "'x' is float64"),
                (None, {"x": X.T}, "'x' has shape")]:
            with self.subTest(pattern), self.refuses(pattern):
                session.run(names, feed)


if __name__ == "__main__":
    unittest.main()
