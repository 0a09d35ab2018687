package app

var packagesRows = rows{}
