import ast
import json
import sys

from conftest import REFLECTION, ROOT, SAID, python

BARE = """
import sys
for name in ("kbart", "peft", "accelerate", "datasets", "sentence_transformers", "spacy", "sklearn", "scipy"):
    sys.modules[name] = None
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoProcessor, pipeline
source, target, said = sys.argv[1:]
processor = AutoProcessor.from_pretrained(source, trust_remote_code=True)
for auto in (AutoModelForSeq2SeqLM, AutoModel):
    model = auto.from_pretrained(source, trust_remote_code=True)
    assert model.lm_head.weight is model.model.shared.weight is model.get_encoder().embed_tokens.weight
model(**processor(said, reflection="Yes.", return_tensors="pt")).loss.backward()
print(processor.decode(model.generate(**processor(said, return_tensors="pt"))[0], skip_special_tokens=True))
model.save_pretrained(target + "-alone")
reflect = pipeline("counseling-reflection", model=source, trust_remote_code=True)
print(reflect([{"role": "user", "content": said}])["reflections"][0]["text"])
reflect.save_pretrained(target)
"""


def test_save_and_load_twice_with_only_torch_and_transformers(model_folder, tmp_path):
    folders = [model_folder, tmp_path / "second.v2", tmp_path / "third"]
    for source, target in zip(folders, folders[1:], strict=False):
        printed = python("-c", BARE, source, target, SAID, cwd=tmp_path, HF_MODULES_CACHE=str(target) + "-modules")
        assert printed.splitlines() == [REFLECTION] * 2
    shipped = {path.name for path in (ROOT / "kbart" / "hub").glob("[a-z]*.py")}
    assert {path.name for path in folders[-1].glob("*.py")} == shipped
    alone = json.loads((tmp_path / "third-alone" / "config.json").read_text())
    assert "custom_pipelines" not in alone and set(alone["auto_map"]) == {
        "AutoConfig",
        "AutoModel",
        "AutoModelForSeq2SeqLM",
    }
    assert (tmp_path / "third-alone" / "configuration_kbart.py").exists()


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.level, node.module or ""


def test_remote_code_imports_only_siblings_torch_and_transformers():
    for path in (ROOT / "kbart" / "hub").glob("*.py"):
        for level, name in imports(path):
            assert (level == 1 and "." not in name) or name.split(".")[0] in {
                "torch",
                "transformers",
                *sys.stdlib_module_names,
            }


def test_imports_point_one_way():
    layers = [
        {"hub"},
        {"knowledge", "dialogue"},
        {"coaching", "mining", "training", "evaluation", "release", "app"},
        {"cli"},
    ]
    height = {name: number for number, names in enumerate(layers) for name in names}
    for package in height:
        for path in (ROOT / "kbart" / package).rglob("*.py"):
            depth = len(path.relative_to(ROOT).parts) - 1
            targets = {name.split(".")[0] for level, name in imports(path) if level == depth}
            assert all(height.get(target, 0) <= height[package] for target in targets), path
