package program

import "sayso/approvals/risk/rule"

var packages = []Program{
	{Names: "apt apt-get aptitude nala", Values: "-o --option -t -c", Safe: "-s|--simulate|--dry-run|--just-print", Does: []Effect{{Loads, "all if install"}}, Risks: []Risk{
		{rule.PackageRemove, "remove|purge|autopurge; autoremove *"},
		{rule.PackageSource, "--allow-unauthenticated|--allow-insecure-repositories|--force-yes"}, {rule.RunInjected, "-o=*-invoke*"}}},
	{Names: "dpkg", Safe: "--dry-run|--simulate|--no-act", Does: []Effect{{Loads, "all if -i|--install"}}, Risks: []Risk{{rule.PackageRemove, "-r|-P|--remove|--purge"}}},
	{Names: "add-apt-repository apt-add-repository", Risks: []Risk{{rule.PackageSource, "* !universe|multiverse|main|contrib|non-free"}}},
	{Names: "apt-key", Risks: []Risk{{rule.PackageSource, "add|adv|del"}}},
	{Names: "yum dnf microdnf zypper tdnf", Safe: "--assumeno|--dry-run", Does: []Effect{{Loads, "all if install|localinstall"}}, Risks: []Risk{
		{rule.PackageRemove, "remove|erase|rm|autoremove|groupremove; group remove; history undo|rollback"}, {rule.PackageSource, "--nogpgcheck|--no-gpg-checks|--add-repo; addrepo|ar; install http*"}}},
	{Names: "rpm", Safe: "--test|-q", Does: []Effect{{Loads, "all if -i|-U"}}, Risks: []Risk{{rule.PackageRemove, "-e|--erase"}, {rule.PackageSource, "--import; -i|-U http*"}}},
	{Names: "pacman yay paru", Risks: []Risk{{rule.PackageRemove, "-R|--remove"}}},
	{Names: "apk", Risks: []Risk{{rule.PackageRemove, "del"}, {rule.PackageSource, "--allow-untrusted"}}},
	{Names: "snap flatpak port pkg emerge winget choco mas", Risks: []Risk{
		{rule.PackageRemove, "remove|uninstall|delete; --unmerge|--depclean"}, {rule.PackageSource, "--dangerous|--devmode; remote-add"}, {rule.Settings, "set system"}}},
	{Names: "brew", Safe: "-n|--dry-run", Does: []Effect{{PrintsSetup, "= if shellenv"}, {Prints, "=/opt/homebrew if --prefix"}}, Risks: []Risk{
		{rule.GateStop, "uninstall|remove|rm|unlink ... sayso; services stop|kill|restart sayso"},
		{rule.PackageRemove, "uninstall|remove|rm; bundle cleanup --force"}, {rule.Service, "services stop|kill"}, {rule.PackageSource, "install http*; --no-quarantine"}}},
	{Names: "nix", Values: "-c --command", Does: []Effect{{Runs, "-c|--command"}}, Risks: []Risk{{rule.PackageRemove, "profile remove|wipe-history; store delete"}, {rule.RunDownload, "run github:*|http*|git+*"}}},
	{Names: "nix-env nix-collect-garbage", Risks: []Risk{{rule.PackageRemove, "-e|--uninstall|--delete-generations|-d|--delete-old"}}},
	{Names: "nixos-rebuild darwin-rebuild", Risks: []Risk{{rule.Settings, "switch|boot"}}},

	{Names: "npm pnpm yarn bun", Model: PackageScripts, Safe: "--dry-run",
		Values: "--prefix -C --dir --cwd --workspace -F --filter --registry --tag --otp --access -p --package -c --call -e --eval --script-shell --node-options",
		Does: []Effect{{Enters, "--prefix|-C|--dir|--cwd"}, {Runs, "1 if exec|x|dlx"}, {RunsText, "-c|--call"}, {Launches, "--script-shell"},
			{Trusts, "--registry; 1 if config set *registry|npmregistryserver; 1 if set *registry"}, {PrintsSetup, "= if completion"}},
		Risks: []Risk{
			{rule.Publish, "publish; npm publish"},
			{rule.RunDownload, "run http://*|https://*"},
			{rule.Unpublish, "unpublish|deprecate; owner|dist-tag|team|org|tag add|rm|remove|set|destroy; access set|grant|revoke|public|restricted"},
			{rule.SecretChange, "token create|revoke; config set *_auth*; set *_auth*"},
			{rule.SecretReveal, "config get *_auth*|*token*"},
			{rule.PackageSource, "config set *registry=*|strict-ssl*|script-shell*; install|i|add ... http://*; config set ignore-scripts false"},
			{rule.RunInjected, "--node-options=*--require*|--node-options=*--import*"},
		}},
	{Names: "lerna changeset semantic-release release-it np vsce ovsx jsr goreleaser", Safe: "--dry-run|--snapshot|--preview", Risks: []Risk{{rule.Publish, "publish|release; $ !-h|-v"}, {rule.Unpublish, "unpublish"}}},
	{Names: "pip", Values: "-r --requirement -i --index-url --extra-index-url -t --target -c -f --trusted-host", Safe: "--dry-run", Does: []Effect{{Writes, "-t|--target"}, {Trusts, "-i|--index-url|--extra-index-url; 1 if config set *index-url"}}, Risks: []Risk{
		{rule.PackageSource, "config set *trusted-host; install ... http://*|git+http://*; install -r=http*; install --trusted-host !--trusted-host=*pypi.org|--trusted-host=*pythonhosted.org"}}},
	{Names: "uv", Safe: "--dry-run", Values: "--with --python -p --project --directory --package --extra --group --env-file --from --index --index-url --with-requirements",
		Does: []Effect{{Enters, "--directory"}, {Runs, "1 if run; 1 if tool run"}, {Trusts, "--index-url|--extra-index-url|--index"},
			{PrintsSetup, "= if generate-shell-completion"}},
		Risks: []Risk{{rule.Publish, "publish"}}},
	{Names: "poetry pipenv pdm hatch rye flit pipx maturin", Values: "-C --directory --spec", Safe: "--dry-run", Does: []Effect{{Runs, "1 if run"}, {PrintsSetup, "= if env activate"}},
		Risks: []Risk{{rule.Publish, "publish|upload"}, {rule.RunDownload, "run --spec=git+*|--spec=http*"}}},
	{Names: "conda mamba micromamba", Values: "-n --name -p --prefix -c --channel --cwd", Safe: "--dry-run|-d", Does: []Effect{{Runs, "1 if run"}, {PrintsSetup, "= if shell*"}},
		Risks: []Risk{{rule.PackageRemove, "env remove; remove --all"}}},
	{Names: "twine anaconda setup.py", Risks: []Risk{{rule.Publish, "... upload|register"}}},
	{Names: "hf huggingface-cli kaggle wandb ollama", Risks: []Risk{{rule.Publish, "upload*|push; * push|submit"}, {rule.CloudDelete, "repo* delete"}, {rule.SecretReveal, "auth token"}}},
	{Names: "cargo", Values: "-p --package --manifest-path --features --config", Safe: "--dry-run|--list", Risks: []Risk{
		{rule.Publish, "publish; release --execute"}, {rule.Unpublish, "yank|owner"}, {rule.RunInjected, "--config=*runner*|--config=*rustc-wrapper*"}}},
	{Names: "gem", Values: "-s --source", Does: []Effect{{Trusts, "-s|--source"}}, Risks: []Risk{{rule.Publish, "push"}, {rule.Unpublish, "yank; owner -a|-r|--add|--remove"}, {rule.PackageSource, "sources -a|--add"}}},
	{Names: "bundle bundler", Does: []Effect{{Runs, "1 if exec"}}},
	{Names: "composer", Values: "-d --working-dir", Model: PackageScripts, Does: []Effect{{Enters, "-d|--working-dir"}, {Runs, "1 if exec"}}},
	{Names: "go", Style: Words, Values: "-exec -toolexec -o -run -C -tags -ldflags -vettool", Does: []Effect{{Launches, "-exec|-toolexec"}, {Writes, "-o"}, {Loads, "1 if run"}},
		Risks: []Risk{{rule.PackageSource, "env -w ... goproxy=http://*|gosumdb=off|goinsecure=*|goflags=*exec*"}}},
	{Names: "mvn mvnw gradle gradlew sbt lein", Safe: "--dry-run", Risks: []Risk{
		{rule.Publish, "... deploy|deploy:*|release:perform|publish|*:publish|publishsigned|publishall*|publishplugins|publishtosonatype|uploadarchives|jib"},
		{rule.DataDestroy, "... flyway:clean|flywayclean|liquibase:dropall"}}},
	{Names: "dotnet nuget", Safe: "--dry-run", Risks: []Risk{{rule.Publish, "push; nuget push"}, {rule.Unpublish, "delete; nuget delete"}, {rule.DataDestroy, "ef database drop; ef database update 0"}}},
	{Names: "mix", Risks: []Risk{{rule.Publish, "hex.publish"}, {rule.Unpublish, "hex.retire|hex.owner"}, {rule.DataDestroy, "ecto.drop|ecto.reset|ecto.rollback"}}},
	{Names: "dart flutter pod cabal stack luarocks conan swift", Safe: "--dry-run|-n", Does: []Effect{{Runs, "1 if exec"}},
		Risks: []Risk{{rule.Publish, "upload; pub|package-registry publish; trunk push"}, {rule.Unpublish, "trunk delete|deprecate"}}},
	{Names: "java", Style: Words | Ordered, Values: "-jar -cp -classpath", Does: []Effect{{Loads, "-jar"}},
		Risks: []Risk{{rule.RunInjected, "-javaagent:/tmp/*|-agentpath:*"}}},
	{Names: "make gmake", Values: "-C --directory -f --file --makefile -I -o -W --eval -E", Style: Exact, Model: Make, Safe: "-q|--question|-v", Does: []Effect{{Enters, "-C|--directory"}}},
	{Names: "just", Values: "-f --justfile -d --working-directory", Style: Exact | Ordered, Model: Just, Safe: "-n|--dry-run|-l|--list|-s|--show|--summary|--dump|--fmt"},
	{Names: "gcc g++ cc c++ clang clang++ rustc ld as", Style: Words, Values: "-o -wrapper", Does: []Effect{{Writes, "-o"}, {Launches, "-wrapper"}}},
	{Names: "cmake", Does: []Effect{{DeletesTree, "all if -E rm|remove_directory"}}},
	{Names: "bazel bazelisk", Does: []Effect{{Launches, "--run_under"}}},
	{Names: "pytest jest vitest mocha tox nox ruff black mypy pylint flake8 eslint prettier tsc ctest ninja meson golangci-lint gofmt"},
}
