package catalog

var chineseCards = map[Phrase]string{}
