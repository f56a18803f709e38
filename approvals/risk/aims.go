package risk

import (
	"cmp"
	"slices"
	"strings"

	"sayso/approvals/risk/program"
	"sayso/approvals/risk/word"
)

const maxAims = 32

func (a *assessor) addAim(kind, name string) {
	aim := Aim{kind, shown(shorten(name))}
	if name != "" && len(a.Aims) < maxAims && !slices.Contains(a.Aims, aim) {
		a.Aims = append(a.Aims, aim)
	}
}

// chosen gives a setting from the call's options, or else from the first of the variables that is set.
func (a *assessor) chosen(c *call, options string, variables ...string) string {
	if value, ok := c.Value(options); ok {
		return value.Text
	}
	for _, name := range variables {
		if values, ok := a.own(name); ok && len(values) > 0 {
			return values[0].Text
		}
		if value := a.getenv(name); value != "" {
			return value
		}
	}
	return ""
}

// stored gives the value of the first line that starts with key in a settings file.
func (a *assessor) stored(file, key string) string {
	text, _ := a.contents(a.locate(word.Of(file)))
	for line := range strings.Lines(text) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(line), key); ok {
			return strings.Trim(value, " \t\"',:=")
		}
	}
	return ""
}

// aim notes what a call is pointed at. It reads settings files, and never runs the program to ask.
func (a *assessor) aim(c *call) {
	switch c.program.Aim {
	case program.Kubernetes:
		context := a.chosen(c, "--context|--kube-context")
		for file := range strings.SplitSeq(cmp.Or(a.chosen(c, "--kubeconfig", "KUBECONFIG"), a.home()+"/.kube/config"), ":") {
			if context == "" {
				context = cmp.Or(a.stored(file, "current-context"), a.stored(file, `"current-context"`))
			}
		}
		a.addAim("kube context", context)
		a.addAim("namespace", a.chosen(c, "-n|--namespace"))
	case program.AWS:
		a.addAim("AWS profile", a.chosen(c, "--profile", "AWS_PROFILE", "AWS_DEFAULT_PROFILE"))
		a.addAim("AWS region", a.chosen(c, "--region", "AWS_REGION", "AWS_DEFAULT_REGION"))
		a.addAim("stage", a.chosen(c, "--stage"))
	case program.GoogleCloud:
		a.addAim("Google Cloud project", a.googleProject(c))
	case program.Azure:
		a.addAim("Azure subscription", cmp.Or(a.chosen(c, "--subscription", "AZURE_SUBSCRIPTION_ID"), a.stored(a.home()+"/.azure/clouds.config", "subscription")))
	case program.Terraform:
		workspace := a.chosen(c, "", "TF_WORKSPACE")
		if workspace == "" {
			workspace = a.stored(cmp.Or(a.chosen(c, "-chdir"), ".")+"/.terraform/environment", "")
		}
		a.addAim("Terraform workspace", workspace)
	case program.Pulumi:
		a.addAim("Pulumi stack", a.chosen(c, "-s|--stack", "PULUMI_STACK"))
	case program.DockerHost:
		a.addAim("Docker host", cmp.Or(a.chosen(c, "-H|--host|--context", "DOCKER_HOST", "DOCKER_CONTEXT"), a.stored(a.home()+"/.docker/config.json", `"currentContext"`)))
	case program.Postgres:
		a.addAim("database host", a.chosen(c, "-h|--host", "PGHOST", "PGSERVICE"))
		a.addAim("database", a.chosen(c, "", "PGDATABASE"))
	case program.MySQL:
		a.addAim("database host", a.chosen(c, "-h|--host", "MYSQL_HOST"))
	}
}

func (a *assessor) googleProject(c *call) string {
	if project := a.chosen(c, "--project", "CLOUDSDK_CORE_PROJECT"); project != "" {
		return project
	}
	dir := cmp.Or(a.chosen(c, "", "CLOUDSDK_CONFIG"), a.home()+"/.config/gcloud")
	active := cmp.Or(a.chosen(c, "--configuration", "CLOUDSDK_ACTIVE_CONFIG_NAME"), a.stored(dir+"/active_config", ""), "default")
	return a.stored(dir+"/configurations/config_"+active, "project")
}
