package app

var storeRows = rows{}
