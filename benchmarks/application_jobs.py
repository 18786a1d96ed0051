"""Jobs as people write them with libraries that use ONNX Runtime.

Each takes a folder for models, loads its own, and gives a function that does
the job and returns its answers. Nothing here knows of RefOps.
"""
import os
import pydoc_data.topics
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Work = Callable[[], list[Any]]

EMBEDDER = "Xenova/all-MiniLM-L6-v2"


def sentences() -> list[str]:
    """A thousand of Python's manual, of 3 to 40 words."""
    text = " ".join(" ".join(pydoc_data.topics.topics.values()).split())
    found = re.findall(r"(?<=\. )[A-Z][\w,'’“”\"()\- ]+\.(?= )", text)
    return [one for one in dict.fromkeys(found)
            if 3 <= len(one.split()) <= 40][:1000]


def exported(folder: Path, source: str, task: str) -> str:
    """For a model that is published without an ONNX file."""
    path = folder / source
    if not path.exists():
        from optimum.exporters.onnx import main_export
        main_export(source, f"{path}.part", task, library_name="transformers",
                    do_validation=False)
        os.rename(f"{path}.part", path)
    return str(path)


def embed(folder: Path) -> Work:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    TextEmbedding.add_custom_model(EMBEDDER, PoolingType.MEAN, True,
                                   ModelSource(hf=EMBEDDER), 384)
    model, texts = TextEmbedding(EMBEDDER, str(folder)), sentences()
    return lambda: [np.stack(list(model.embed(texts)))]


def rerank(folder: Path) -> Work:
    from sentence_transformers import CrossEncoder
    path = exported(folder, "cross-encoder/ms-marco-MiniLM-L6-v2",
                    "text-classification")
    model = CrossEncoder(path, backend="onnx")
    pairs = [("What is a class?", text) for text in sentences()]
    return lambda: [model.predict(pairs)]


def transcribe(folder: Path) -> Work:
    import samples
    from optimum.onnxruntime import ORTModelForSpeechSeq2Seq
    from transformers import AutoProcessor
    path = exported(folder, "openai/whisper-tiny",
                    "automatic-speech-recognition-with-past")
    model = ORTModelForSpeechSeq2Seq.from_pretrained(path)
    processor = AutoProcessor.from_pretrained("openai/whisper-tiny")
    sound = samples.speech(samples.PASSAGE)

    def work() -> list[Any]:
        heard = processor(sound, sampling_rate=samples.SPEECH_HZ,
                          return_tensors="pt")
        return [processor.batch_decode(model.generate(**heard, language="en"))]
    return work


def translate(folder: Path) -> Work:
    import samples
    from optimum.onnxruntime import ORTModelForSeq2SeqLM
    from transformers import AutoTokenizer
    path = exported(folder, "google/flan-t5-small",
                    "text2text-generation-with-past")
    # Optimum gives this model's merged decoder pasts of the wrong width.
    model = ORTModelForSeq2SeqLM.from_pretrained(path, use_merged=False)
    tokenizer = AutoTokenizer.from_pretrained(path)
    prompts = [f"summarize: {samples.PASSAGE}", *(
        f"translate English to German: {text}"
        for text in samples.SENTENCES[:4])]
    return lambda: [tokenizer.batch_decode(model.generate(
        **tokenizer(prompt, return_tensors="pt"), max_new_tokens=48))
        for prompt in prompts]


def speak(folder: Path) -> Work:
    import samples
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice, SynthesisConfig
    from trained_models import PIPER, PIPER_FILE
    voice = PiperVoice.load(hf_hub_download(PIPER, PIPER_FILE),
                            hf_hub_download(PIPER, f"{PIPER_FILE}.json"))
    # Runtimes draw different noise.
    plain = SynthesisConfig(noise_scale=0, noise_w_scale=0)
    return lambda: [chunk.audio_float_array for chunk in voice.synthesize(
        " ".join(samples.SENTENCES[:4]), plain)]


def read_page(folder: Path) -> Work:
    import skimage.data
    from rapidocr import RapidOCR
    reader, page = RapidOCR(), skimage.data.page()

    def work() -> list[Any]:
        found = reader(page)
        return [found.txts, found.boxes, found.scores]
    return work


def detect_speech(folder: Path) -> Work:
    import samples
    import torch
    from silero_vad import get_speech_timestamps, load_silero_vad
    model = load_silero_vad(onnx=True)
    sound = torch.tensor(samples.speech(samples.PASSAGE * 4)).float()
    return lambda: [[list(span.values())
                     for span in get_speech_timestamps(sound, model)]]


def tell_types(folder: Path) -> Work:
    import skimage.data
    from magika import Magika
    model = Magika()
    paths = [*sorted(Path(skimage.data.data_dir).glob("*.*")),
             *sorted(Path(os.__file__).parent.glob("[a-f]*.py"))]

    def work() -> list[Any]:
        found = model.identify_paths(paths)
        return [[one.output.label.value for one in found],
                [one.score for one in found]]
    return work


def detect_objects(folder: Path) -> Work:
    import samples
    from optimum.onnxruntime import ORTModelForCustomTasks
    from transformers import AutoImageProcessor
    path = exported(folder, "facebook/detr-resnet-50", "object-detection")
    model = ORTModelForCustomTasks.from_pretrained(path)
    processor = AutoImageProcessor.from_pretrained(path)
    photograph = samples.photographs()[1]

    def work() -> list[Any]:
        [found] = processor.post_process_object_detection(
            model(**processor(photograph, return_tensors="pt")))
        return [found[key].numpy() for key in ("labels", "scores", "boxes")]
    return work


#: With what each goes through.
JOBS = {
    "embed": (embed, "fastembed, MiniLM"),
    "rerank": (rerank, "sentence-transformers, MiniLM"),
    "transcribe": (transcribe, "Optimum, Whisper tiny"),
    "translate": (translate, "Optimum, flan-t5 small"),
    "speak": (speak, "piper-tts"),
    "read-page": (read_page, "RapidOCR"),
    "detect-speech": (detect_speech, "silero-vad"),
    "tell-types": (tell_types, "magika"),
    "detect-objects": (detect_objects, "Optimum, DETR"),
}
