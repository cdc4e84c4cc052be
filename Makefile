# `make demo` and `make test` set up all they need inside this folder. They use a ROS that is
# already sourced; without one, they install ROS 2 from wheels.

SHELL := bash
ROS := $(shell python3 -c 'import rclpy' 2>/dev/null && echo sourced || echo wheels)
FOLDER := $(if $(filter wheels,$(ROS)),.venv,.venv-$(or $(ROS_DISTRO),sourced))
# In a shell that has run `. .venv/env.sh`, the sourced ROS is our own.
ifeq ($(MITD_ENV),$(CURDIR)/.venv)
ROS := wheels
FOLDER := .venv
endif
# Many tests wait for other processes. Each worker has a ROS domain of its own, and takes whole files.
WORKERS := 3
ACTIVATE := . $(FOLDER)/env.sh
BUILD_INPUTS := setup.py package.xml tools/build.sh $(wildcard launch/*.py config/* libexec/*) \
	$(shell find mitd_interfaces tools/wheel_msgs -type f)

.PHONY: demo test setup lint clean

demo: setup
	@$(ACTIVATE) && python3 tools/demo.py

test: setup
	$(ACTIVATE) && python3 -m pytest -n $(WORKERS) --dist loadfile $(ARGS)

setup: $(FOLDER)/built

lint: $(FOLDER)/env.sh
	python3 -m venv .venv-lint
	.venv-lint/bin/pip install --disable-pip-version-check --quiet -c constraints.txt ruff mypy
	.venv-lint/bin/ruff check .
	.venv-lint/bin/ruff format --check .
	$(ACTIVATE) && .venv-lint/bin/mypy --python-executable "$$(command -v python3)" mitd_ros

clean:
	rm -rf .venv .venv-*

$(FOLDER)/env.sh: tools/install.sh constraints.txt $(wildcard tools/requirements*.txt)
	@tools/install.sh $(ROS) $(FOLDER)

$(FOLDER)/built: $(FOLDER)/env.sh $(BUILD_INPUTS)
	@$(ACTIVATE) && tools/build.sh
	@touch $@
