package rule

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEveryRuleHasASentenceInEveryLanguage(t *testing.T) {
	source, err := os.ReadFile("ids.go")
	if err != nil {
		t.Fatal(err)
	}
	declared := regexp.MustCompile(`ID = "(.+)"`).FindAllStringSubmatch(string(source), -1)
	if len(declared) != len(english.sentences) || len(declared) != len(chinese.sentences) {
		t.Errorf("%d rules, %d English and %d Chinese sentences", len(declared), len(english.sentences), len(chinese.sentences))
	}
	for _, match := range declared {
		en, _ := english.find(ID(match[1]))
		zh, _ := chinese.find(ID(match[1]))
		if en == "" || zh == "" || en == zh || strings.Count(en, "{}") != strings.Count(zh, "{}") {
			t.Errorf("%s: %q and %q", match[1], en, zh)
		}
	}
}

func TestSentencesNameTheTarget(t *testing.T) {
	for got, want := range map[string]string{
		DeleteRecursive.Sentence("en", "/srv/{}"):   "Deletes the folder /srv/{} and all in it",
		DeleteRecursive.Sentence("zh-CN", "/srv/a"): "删除文件夹 /srv/a 及其全部内容",
		Upload.Sentence("fr", ""):                   "Sends files or local data to an unknown target",
		ID("newer.rule").Sentence("en", "x"):        "newer.rule: x",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
