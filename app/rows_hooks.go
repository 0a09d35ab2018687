package app

var hooksRows = rows{}
