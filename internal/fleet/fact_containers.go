package fleet

type container struct{}
