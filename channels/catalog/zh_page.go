package catalog

var chinesePage = map[Phrase]string{
	"Show all of it": "展开全部",
	"Part of this is folded away. You can approve it once you have unfolded it.":                    "部分内容已折叠，展开后才能批准。",
	"Only the approvers of its route can approve this, in their chat. Here you can only refuse it.": "只有其路由的审批人才能在聊天中批准。在这里只能拒绝。",
}
