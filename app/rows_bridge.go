package app

var bridgeRows = rows{}
