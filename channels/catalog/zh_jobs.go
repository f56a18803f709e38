package catalog

var chineseJobs = map[Phrase]string{}
