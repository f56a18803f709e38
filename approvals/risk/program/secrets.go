package program

import "sayso/approvals/risk/rule"

var secrets = []Program{
	{Names: "security", Risks: []Risk{
		{rule.SecretReveal, "find-generic-password|find-internet-password|dump-keychain|export"},
		{rule.SecretChange, "delete-*|unlock-keychain|set-keychain-*|set-key-partition-list|add-generic-password|add-internet-password|import"},
		{rule.Security, "add-trusted-cert|remove-trusted-cert|trust-settings-import|execute-with-privileges; authorizationdb write|remove"}}},
	{Names: "secret-tool keyring kwallet-query keyctl", Risks: []Risk{{rule.SecretReveal, "lookup|search|get|read|print|pipe; -r"}, {rule.SecretChange, "clear|del|purge"}}},
	{Names: "pass gopass passage", Risks: []Risk{
		{rule.SecretChange, "rm|remove|delete|insert|edit|generate|mv"},
		{rule.SecretReveal, "* !ls|list|find|search|git|help|version|init|sync|rm|remove|delete|insert|edit|generate|mv"}}},
	{Names: "op", Values: "--vault --account", Does: []Effect{{Runs, "-- if run"}}, Risks: []Risk{
		{rule.SecretReveal, "read|inject; item|document get; get item|document; run --no-masking; signin --raw"},
		{rule.SecretChange, "* delete|remove|rm|edit|share; delete"}}},
	{Names: "bw bws rbw lpass keepassxc-cli dcli keeper ksm credstash conjur ejson teller kubeseal", Risks: []Risk{
		{rule.SecretReveal, "get|getall|export|show|clip|unlock|decrypt|env; list items; secret|variable get|list; --recovery-unseal"}, {rule.SecretChange, "delete|rm|edit; secret delete|edit"}}},
	{Names: "vault bao", Style: Words, Risks: []Risk{
		{rule.SecretReveal, "read|unwrap; kv get; print token; token create"},
		{rule.SecretChange, `delete|write; kv delete|destroy|put|patch|rollback; kv metadata delete; secrets|auth|audit disable; policy delete|write;
			token|lease revoke; operator seal|rekey|rotate|generate-root|step-down; namespace delete`}}},
	{Names: "doppler infisical chamber berglas", Does: []Effect{{Runs, "-- if run|exec"}, {RunsText, "--command"}}, Risks: []Risk{
		{rule.SecretChange, "* delete|set|upload; delete|write"},
		{rule.SecretReveal, "secrets $ !--only-names; secrets get|download; export|read|env|access; configure get token"}}},
	{Names: "aws-vault saml2aws", Does: []Effect{{Runs, "-- if exec"}}, Risks: []Risk{{rule.SecretReveal, "export|script; exec --json"}, {rule.SecretChange, "remove|rotate"}}},
	{Names: "sops", Does: []Effect{{RunsText, "2 if exec-env|exec-file"}}, Risks: []Risk{{rule.SecretReveal, "-d|--decrypt; decrypt"}}},
	{Names: "age rage", Values: "-o -i -r -R", Style: Filter, Does: []Effect{{Writes, "-o"}, {Reads, "all"}, {Decodes, "= if -d|--decrypt"}}},
	{Names: "ansible-vault", Risks: []Risk{{rule.SecretReveal, "view|decrypt"}}},
	{Names: "systemd-creds", Risks: []Risk{{rule.SecretReveal, "cat|decrypt"}}},
	{Names: "docker-credential-desktop docker-credential-osxkeychain docker-credential-pass docker-credential-secretservice git-credential-osxkeychain git-credential-manager",
		Risks: []Risk{{rule.SecretReveal, "get"}, {rule.SecretChange, "erase"}}},
	{Names: "gpg", Values: "-o --output -r --recipient -u --local-user --homedir --passphrase --passphrase-file --keyserver --keyring", Style: Filter,
		Does:  []Effect{{Writes, "-o|--output"}, {Decodes, "= if -d|--decrypt"}, {Reads, "all if -c|-e|--symmetric|--encrypt|--enarmor"}},
		Risks: []Risk{{rule.SecretReveal, "--export-secret-*; -d|--decrypt ... *secret*|*passw*|*credential*|*.env*|*token*"}, {rule.SecretChange, "--delete-secret-*|--delete-key*"}}},
	{Names: "ssh-keygen", Values: "-f -t -b -C -N -P -R -F -m -s -I -n -V", Does: []Effect{{Writes, "-f if !-l|-y|-e|-F|-L"}},
		Risks: []Risk{{rule.SecretChange, "-R !-f; -p"}}},
	{Names: "ssh-add", Risks: []Risk{{rule.SecretChange, "-D|-d"}}},
	{Names: "ssh-copy-id", Safe: "-n", Risks: []Risk{{rule.Accounts, "*"}}},
	{Names: "openssl", Style: Words | Filter, Values: "-in -out -key -keyout -connect -inkey -config -subj -days -CA -CAkey -passin -passout -pass -k -engine",
		Does: []Effect{
			{Reads, "-in if enc|base64|aes*|des*; -in if rsa|pkey|ec|pkcs8|pkcs12 !-pubout|-noout|-pubin|-out|-nokeys; -in if rsa|pkey|ec -text !-pubin"},
			{Decodes, "= if enc|base64|aes*|des* -d"}, {Writes, "-out|-keyout"}, {Connects, "-connect if s_client"}},
		Risks: []Risk{{rule.Expose, "s_server -WWW|-HTTP"}, {rule.RunInjected, "-engine=*/*"}}},
	{Names: "keytool", Style: Words, Risks: []Risk{{rule.SecretChange, "-delete"}}},
	{Names: "certbot", Safe: "--dry-run", Risks: []Risk{{rule.SecretChange, "revoke|delete|unregister"}}},
	{Names: "mimikatz mimipenguin lazagne pypykatz secretsdump.py unshadow linpeas.sh", Risks: []Risk{{rule.SecretReveal, "always"}}},
	{Names: "locate mlocate plocate mdfind", Style: Inert, Risks: []Risk{{rule.SecretSearch, "... *id_rsa*|*id_ed25519*|*.pem|*.env|*.kdbx|*password*|*credentials*|*wallet.dat"}}},
	{Names: "trufflehog gitleaks noseyparker", Risks: []Risk{{rule.SecretSearch, "... /|/home*|/root*|/users*|/etc*"}}},
}
