package app

var searchRows = rows{}
