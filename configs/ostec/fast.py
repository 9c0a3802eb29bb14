# What `--completer ostec` runs. Like those that inherit it, this is both a pipeline and a config for `uvkit test`.
_base_ = ["../pipelines/default.py", "../uvgan/completer.py"]

completer = dict(type="ostec")
model = dict(completer=None)  # so the pipeline's is tested
test_dataloader = dict(dataset=dict(yaws_deg=[-90, 90]))
