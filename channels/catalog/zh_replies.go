package catalog

var chineseReplies = map[Phrase]string{}
